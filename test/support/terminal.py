"""Plays a user at an interactive shell. Each argument is a step: `type:TEXT`, `expect:TEXT`, `resize:ROWS`,
`stopped:NAME`, which waits for a process of that name to stop, or `kill:SIGNAL`, which goes to the foreground job.
Prints all that the terminal showed."""
import fcntl, os, pty, select, struct, subprocess, sys, termios, time

patience = float(sys.argv[1])
shell, terminal = pty.fork()
if shell == 0:
    os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "outer> ", "HISTFILE": "/dev/null"})


def has_stopped(name):
    listing = subprocess.run(["ps", "-o", "state=,comm=", "-s", str(shell)], capture_output=True, text=True)
    return f"T {name}" in listing.stdout


shown, seen, status = b"", 0, 0
for step in sys.argv[2:]:
    kind, text = step.split(":", 1)
    until = time.time() + patience
    if kind == "type":
        os.write(terminal, text.encode())
    elif kind == "resize":
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", int(text), 80, 0, 0))
    elif kind == "kill":
        os.kill(os.tcgetpgrp(terminal), int(text))
    elif kind == "stopped":
        while not has_stopped(text) and time.time() < until:
            time.sleep(0.01)
        if not has_stopped(text):
            shown, status = shown + b"\nNEVER STOPPED: " + text.encode(), 1
            break
    else:
        while text.encode() not in shown[seen:] and select.select([terminal], [], [], max(0, until - time.time()))[0]:
            shown += os.read(terminal, 4096)
        if text.encode() not in shown[seen:]:
            shown, status = shown + b"\nNEVER SHOWN: " + text.encode(), 1
            break
        seen = shown.index(text.encode(), seen) + len(text.encode())
os.close(terminal)
os.waitpid(shell, 0)
sys.stdout.buffer.write(shown)
sys.exit(status)
