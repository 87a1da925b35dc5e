"""Plays a user at an interactive shell. Each argument is a step: `type:TEXT`, `expect:TEXT`, `resize:ROWS` or `kill:SIGNAL`,
which goes to the foreground job. Prints all that the terminal showed."""
import fcntl, os, pty, select, struct, sys, termios, time

patience = float(sys.argv[1])
shell, terminal = pty.fork()
if shell == 0:
    os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "outer> ", "HISTFILE": "/dev/null"})

shown, seen, status = b"", 0, 0
for step in sys.argv[2:]:
    kind, text = step.split(":", 1)
    if kind == "type":
        os.write(terminal, text.encode())
    elif kind == "resize":
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", int(text), 80, 0, 0))
    elif kind == "kill":
        os.kill(os.tcgetpgrp(terminal), int(text))
    else:
        until = time.time() + patience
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
