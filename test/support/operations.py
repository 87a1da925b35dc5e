"""usage: operations.py SEED (COUNT | outside | show)

Does a seeded sequence of file operations in the current directory, and prints each result. Some are left to a second
process, started with `outside`, which is asked through two FIFOs. `show` prints the tree that they leave.
"""
import ctypes, errno, os, random, stat, subprocess, sys, threading

libc = ctypes.CDLL(None, use_errno=True)
random.seed(int(sys.argv[1]))
NAMES = ["a", "b", "c", "src", "README"]
PROGRAMS = ["./p", "./q", "services/p", "./a/p", "src/p"]
TOP = os.getcwd()
held, files = [], []


def path():
    text = "/".join(random.choices(NAMES, k=random.choice([1, 1, 1, 1, 2, 2, 3])))
    return random.choice(["", "", "", "./", "services/", "services/api/../../"]) + text + random.choice([""] * 12 + ["/", "/."])


def base():
    return random.choice(held + [None] * (3 * len(held) + 1))


def at():
    fd = base()
    return (path() if fd is None else random.choice(NAMES)), fd


def open_file():
    name, fd = at()
    flags = random.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR]) | os.O_NONBLOCK
    for flag, odds in [(os.O_CREAT, 0.6), (os.O_EXCL, 0.2), (os.O_TRUNC, 0.2), (os.O_APPEND, 0.2), (os.O_NOFOLLOW, 0.2)]:
        flags |= flag if random.random() < odds else 0
    file = os.open(name, flags, random.choice([0o666, 0o755, 0o400]), dir_fd=fd)
    try:
        if not stat.S_ISREG(os.fstat(file).st_mode):
            return "special"
        return os.write(file, b"%d" % random.randrange(100)) if flags & 3 else os.read(file, 20)
    finally:
        os.close(file)


def hold():
    held.append(os.open(random.choice(NAMES), os.O_RDONLY | os.O_DIRECTORY))
    if len(held) > 3:
        os.close(held.pop(0))


def rename():
    (old, old_fd), (new, new_fd) = at(), at()
    flags = random.choice([0, 0, 0, 1, 2])
    if libc.renameat2(old_fd or -100, old.encode(), new_fd or -100, new.encode(), flags):
        raise OSError(ctypes.get_errno(), "rename")


def link():
    (old, old_fd), (new, new_fd) = at(), at()
    if libc.linkat(old_fd or -100, old.encode(), new_fd or -100, new.encode(), random.choice([0, 0x400])):
        raise OSError(ctypes.get_errno(), "link")


def named(function, *arguments):
    name, fd = at()
    return function(name, *arguments, dir_fd=fd)


def keep_open(name):
    files.append(os.open(name, os.O_RDWR | os.O_APPEND | os.O_NONBLOCK))
    if len(files) > 2 or not stat.S_ISREG(os.fstat(files[-1]).st_mode):
        os.close(files.pop())


def use_open_file():
    if files:
        os.write(files[0], b"echo more\n")
        content = os.pread(files[0], 200, 0)
        if random.random() < 0.6:
            os.close(files.pop(0))
        return content


def change_directory():
    os.chdir(random.choice([TOP] * 4 + held + [random.choice(NAMES)] * 2))


def remove_own_directory():
    name = random.choice(NAMES)
    os.mkdir(name)
    parent = os.open(".", os.O_PATH)
    try:
        os.chdir(name)
        os.rmdir(name, dir_fd=parent)
        os.mkdir(name, dir_fd=parent)
        return os.listdir("."), attempt(open_file), attempt(os.getcwd)
    finally:
        os.fchdir(parent)
        os.close(parent)


def program():
    return os.path.join(TOP, random.choice(PROGRAMS))


def build():
    with open(os.open(program(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755), "w") as file:
        file.write("#!/bin/sh\necho %d\n" % random.randrange(100))


def run():
    return subprocess.run([program()], capture_output=True).stdout


def ask_outside():
    print(file=requests, flush=True)
    return replies.readline().strip()


def attempt(operation):
    try:
        return operation()
    except OSError as error:
        return errno.errorcode[error.errno] + " " + str(error.filename).replace(TOP, "")


OPERATIONS = {
    "open": open_file,
    "open again": open_file,
    "hold": hold,
    "rename": rename,
    "link": link,
    "mkdir": lambda: named(os.mkdir, random.choice([0o777, 0o750, 0o1777])),
    "rmdir": lambda: named(os.rmdir),
    "unlink": lambda: named(os.unlink),
    "mkfifo": lambda: random.random() < 0.2 and named(os.mkfifo),
    "symlink": lambda: named(lambda name, dir_fd: os.symlink("/".join(random.choices(NAMES, k=random.choice([1, 1, 2]))), name, dir_fd=dir_fd)),
    "chmod": lambda: named(os.chmod, random.choice([0o700, 0o755, 0o500])),
    "utime": lambda: named(os.utime, (1, 1)),
    "truncate": lambda: os.truncate(path(), random.randrange(4)),
    "umask": lambda: os.umask(random.choice([0o022, 0o077, 0])),
    "keep open": lambda: keep_open(path()),
    "use open file": use_open_file,
    "chdir": change_directory,
    "getcwd": lambda: os.getcwd().replace(TOP, ""),
    "remove own directory": lambda: random.random() < 0.3 and remove_own_directory(),
    "move program": lambda: os.rename(program(), program()),
}
INSIDE_ONLY = {
    "build": build,
    "run": run,
    "link program": lambda: os.link(program(), program()),
    "unlink program": lambda: random.random() < 0.5 and os.unlink(program()),
    "keep program open": lambda: random.random() < 0.3 and keep_open(program()),
    "outside": ask_outside,
    "outside again": ask_outside,
}


def step(number):
    name = random.choice(list(OPERATIONS))
    print(number, name, attempt(OPERATIONS[name]))


def show(directory):
    for name in sorted(set(os.listdir(directory)) - {".git", ".env", "requests", "replies"}):
        entry = f"{directory}/{name}"
        about = os.lstat(entry)
        if stat.S_ISDIR(about.st_mode):
            print(entry, oct(about.st_mode))
            show(entry)
        else:
            content = open(entry, "rb").read() if stat.S_ISREG(about.st_mode) else stat.S_ISLNK(about.st_mode) and os.readlink(entry)
            print(entry, oct(about.st_mode), about.st_nlink, about.st_mtime == 1, content)


os.umask(0o022)
if sys.argv[2] == "show":
    show(".")
elif sys.argv[2] == "outside":
    random.seed(-1 - int(sys.argv[1]))
    requests, replies = open("requests"), open("replies", "w")
    for _ in requests:
        name = random.choice(list(OPERATIONS))
        print(name, attempt(OPERATIONS[name]), file=replies, flush=True)
else:
    OPERATIONS.update(INSIDE_ONLY)
    requests, replies = open("requests", "w"), open("replies")
    for number in range(int(sys.argv[2])):
        if number % 7:
            step(number)
        else:
            thread = threading.Thread(target=step, args=[number])
            thread.start()
            thread.join()
