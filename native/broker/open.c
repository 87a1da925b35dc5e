#include "broker/arrivals.h"
#include "broker/creation.h"
#include "broker/errand.h"
#include "broker/handlers.h"
#include "broker/hard_links.h"
#include "broker/listings.h"
#include "broker/new_secrets.h"
#include "broker/own_writes.h"
#include "broker/proc_files.h"
#include "broker/programs.h"
#include "broker/resolver.h"
#include "broker/shortcut.h"
#include "broker/stand_ins.h"
#include "broker/terminals.h"
#include "broker/touches.h"
#include "broker/vetted.h"
#include "plan/ledger.h"

static FileInfo standard_input;
static bool keeps_stdin;

void remember_stdin(const Plan *plan) {
  if (!inspect(STDIN_FILENO, "", &standard_input)) return;
  keeps_stdin = S_ISREG(standard_input.mode) || (S_ISSOCK(standard_input.mode) && !plan->takes_descriptors);
  if (!keeps_stdin) release_stream(STDIN_FILENO);
}

bool is_stdin(FileId id) { return same_file(id, standard_input.id); }

static bool writes(int flags) { return (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC; }

static bool is_exclusive(int flags) { return (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL); }

// Before ABI 3, Landlock does not see a read-only open truncate. Such a call is never passed, so the broker has to give
// the kernel's `error` itself.
static Answer leave_to_floor(const Call *call, int flags, int error) {
  bool truncates = flags & O_TRUNC && (flags & O_ACCMODE) == O_RDONLY && !is_exclusive(flags) && !(flags & O_DIRECTORY);
  bool unseen = truncates && !(call->plan->command_layer.files & RIGHT_TRUNCATE);
  // probe truncation-judged: true
  if (!unseen) return PASS;
  return error ? -error : -EACCES;
}

static bool floor_suffices(const Call *call, int flags) { return leave_to_floor(call, flags, EACCES) == PASS; }

// Why the kernel would not open this entry as a file; 0 if it would.
static int kernel_objection(const Entry *entry, int flags) {
  if (entry->slashed && flags & O_CREAT && !entry->dotted) return EISDIR;
  if (!entry->exists) return flags & O_CREAT ? 0 : ENOENT;
  if (is_exclusive(flags)) return EEXIST;
  if (S_ISDIR(entry->info.mode)) return EISDIR;
  if (entry->slashed || flags & O_DIRECTORY) return ENOTDIR;
  return S_ISLNK(entry->info.mode) ? ELOOP : 0;
}

static int reopen(int pin, int flags) {
  return open(own_link(pin).text, (flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW)) | O_NOCTTY | O_CLOEXEC);
}

static Answer open_blocking(const Call *call, int pin, const void *context) {
  int flags = *(const int *)context;
  return answer_with_descriptor(call, reopen(pin, flags), flags & O_CLOEXEC);
}

// The run gets `fd`, which it may write. Without a watch, the user's next change would pass for the run's.
static bool follow_writes(const Call *call, const Entry *entry, int fd, int flags) {
  bool is_named = secret_flags(entry->name, &entry->info);
  // probe settings-file-followed: false
  bool may_be_filled_in = name_flags(entry->name) & NAME_SETTINGS || find_mark(entry->info.id).flags & MARK_CLEARED;
  if (!(is_named || may_be_filled_in) || !is_watched(call->plan, entry)) return true;
  // Under an ordinary name, a missed close costs only a question.
  if ((flags & O_ACCMODE) != O_RDONLY) return watch_writer(fd) || !is_named;
  take_as_own(fd);
  return true;
}

static Answer open_existing(const Call *call, Entry *entry, int flags) {
  if (pin_file(entry) < 0) return AGAIN;
  bool blocking = !(flags & O_NONBLOCK);
  if (blocking && S_ISFIFO(entry->info.mode) && (flags & O_ACCMODE) != O_RDWR)
    return send_errand(call, open_blocking, entry->file, &flags, 0, 0);
  int fd = reopen(entry->file, flags | O_NONBLOCK);
  // Someone holds a lease on the file.
  if (fd < 0 && errno == EWOULDBLOCK && blocking) return send_errand(call, open_blocking, entry->file, &flags, 0, 0);
  if (fd >= 0 && blocking) fcntl(fd, F_SETFL, flags);
  if (fd >= 0 && S_ISREG(entry->info.mode) && writes(flags) && !follow_writes(call, entry, fd, flags)) close_fd(&fd);
  return answer_with_descriptor(call, fd, flags & O_CLOEXEC);
}

static Answer create(const Call *call, const Entry *entry, int flags, mode_t mode) {
  Verdict verdict;
  bool admitted = admit(call, entry, S_IFREG, &verdict);
  // A file that is only now made has nothing to truncate, and the broker makes sure that it is.
  bool needs_broker = !floor_suffices(call, flags) || secret_flags(entry->name, NULL);
  bool made_here = verdict.zone == ZONE_NATIVE && needs_broker && adopt_umask(call) && is_waiting(call);
  if (!admitted && !made_here) return leave_to_floor(call, flags, EACCES);
  if (waits_for_new_secrets(call, entry->name)) return PARKED;
  int fd = openat(entry->directory, entry->name, flags | O_EXCL | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC, mode);
  if (fd < 0 && errno == EEXIST && !(flags & O_EXCL)) return AGAIN;
  if (fd >= 0 && !(follow_writes(call, entry, fd, flags) && note_arrival(entry, &verdict))) close_fd(&fd);
  return answer_with_descriptor(call, fd, flags & O_CLOEXEC);
}

static Answer create_nameless(const Call *call, Entry *directory, int flags, mode_t mode) {
  ENTRY(inside);
  if (!directory->exists || !S_ISDIR(directory->info.mode)) return PASS;
  inside.directory = dup(pin_file(directory));
  if (inside.directory < 0) return PASS;
  strcpy(inside.name, "#");
  inside.unnamed = true;
  Verdict verdict;
  if (!admit(call, &inside, S_IFREG, &verdict)) return PASS;
  return answer_with_descriptor(call, openat(inside.directory, ".", flags | O_CLOEXEC, mode), flags & O_CLOEXEC);
}

// `/dev/stdin` may be a socket, which nobody can reopen, or a file outside. The caller has it open, so a copy adds
// nothing.
static Answer copy_stdin(const Call *call, const Entry *entry, int flags) {
  int fd = keeps_stdin ? dup(STDIN_FILENO) : take_descriptor(call, entry->held_as);
  FileInfo info;
  if (inspect(fd, "", &info) && is_stdin(info.id)) return answer_with_descriptor(call, fd, flags & O_CLOEXEC);
  close_fd(&fd);
  return PASS;
}

// For a file that the plan lets the run write.
static Answer prepare_write(const Call *call, Entry *entry, int flags) {
  if (!S_ISREG(entry->info.mode)) return UNDECIDED;
  // probe failed-write-unrecorded: remove
  if (!entry->nameless && !may_write(entry->directory, entry->name, &entry->info)) return UNDECIDED;
  // probe write-recorded: remove
  note_change(TOUCH_WRITE, entry);
  // probe written-link-parted: true
  if (!has_names_outside(call->plan, entry)) return UNDECIDED;
  if (pin_file(entry) < 0) return AGAIN;
  // The caller's path may lead through a descriptor, and so still to the original.
  return make_own_copy(call, entry, "write") ? open_existing(call, entry, flags) : -errno;
}

static Answer open_entry(const Call *call, Entry *entry, int flags, mode_t mode) {
  if ((flags & O_TMPFILE) == O_TMPFILE)
    return (flags & O_ACCMODE) == O_RDONLY ? -EINVAL : create_nameless(call, entry, flags, mode);
  bool only_reads = !writes(flags) && !(flags & O_CREAT);
  if (only_reads && is_listed_by_broker(call->plan, entry)) return open_existing(call, entry, flags);
  if (only_reads && entry->exists && S_ISDIR(entry->info.mode)) name_refused_listing(call->plan, entry, flags);
  Answer vetted = vet_create(call, entry, flags, mode);
  if (vetted != PASS) return vetted;
  int objection = kernel_objection(entry, flags);
  if (objection || flags & O_DIRECTORY) return leave_to_floor(call, flags, objection);
  if (!entry->exists) return create(call, entry, flags, mode);
  if (writes(flags) && take_back_before_write(entry->info.id)) return AGAIN;

  Answer floor = leave_to_floor(call, flags, EACCES);
  mode_t type = entry->info.mode & S_IFMT;
  Verdict verdict = judge(entry, !writes(flags));
  Answer reviewed = writes(flags) ? review_change(call, entry, &verdict, "write") : review(call, entry, &verdict, true);
  if (reviewed == -EACCES && !writes(flags)) return refuse_or_stand_in(call, entry, verdict.rule, flags, reviewed);
  if (reviewed != UNDECIDED) return reviewed;
  if (writes(flags) && (verdict.writable || floor_opens(&verdict, false))) {
    Answer prepared = prepare_write(call, entry, flags);
    if (prepared != UNDECIDED) return prepared;
  }
  bool is_followed = writes(flags) && verdict.writable && type == S_IFREG && secret_flags(entry->name, &entry->info);
  if (floor_opens(&verdict, !writes(flags)) && floor == PASS && !is_followed) return PASS;
  if (type == S_IFCHR && is_own_terminal(&entry->info)) return open_own_terminal(call, &entry->info, flags);
  if (broker_opens(entry, &verdict, !writes(flags)))
    return is_waiting(call) ? open_existing(call, entry, flags) : floor;
  if (entry->held & S_IRUSR && !writes(flags) && type != S_IFIFO && is_stdin(entry->info.id))
    return copy_stdin(call, entry, flags);
  if (type == S_IFSOCK) return floor;
  vetted = vet_rewrite(call, entry, &verdict, flags);
  if (vetted != PASS) return vetted;
  if (writes(flags)) return deny(entry, "write", verdict.rule, floor);
  ProcFile in_proc = judge_proc_file(call->plan, entry, &verdict);
  if (in_proc == PROC_OPEN) return open_existing(call, entry, flags);
  // ps and its kin try every process, so this is not worth a denial.
  if (in_proc == PROC_OUTSIDE_PROCESS) return floor;
  return refuse_or_stand_in(call, entry, verdict.rule, flags, floor);
}

Answer on_open(const Call *call, PathArgument path, int flags, mode_t mode) {
  char text[PATH_MAX];
  if (!read_string(call, path.address, text, sizeof text)) return leave_to_floor(call, flags, errno);
  if (is_resolver_settings(call, text, flags)) return open_resolver_settings(call, flags);
  if (!writes(flags) && is_plain(call->plan, text)) return PASS;
  // A trailing slash follows a link whatever the flags say, but O_CREAT fails before that.
  bool slashed = *text && text[strlen(text) - 1] == '/';
  bool follow = slashed ? !(flags & O_CREAT) : !(flags & O_NOFOLLOW) && !is_exclusive(flags);
  bool watched = writes(flags) && any_lent_program_has_links();
  // probe shortcut-sees-links: false
  bool recorded = is_recording() && (writes(flags) || flags & O_CREAT);
  bool native = !watched && !recorded && floor_suffices(call, flags) &&
                (writes(flags) ? is_native_to_write(call, path.base, text) : is_native(call, path.base, text, follow));
  if (native) return PASS;
  bool creates_file = (flags & (O_CREAT | O_DIRECTORY)) == O_CREAT;
  if (recorded && creates_file && floor_suffices(call, flags) && note_creation_quickly(call, text)) return PASS;
  for (int tries = 0; tries < 8; tries++) {
    ENTRY(entry);
    if (!resolve_path(call, path.base, text, follow, &entry)) return leave_to_floor(call, flags, errno);
    Answer answer = open_entry(call, &entry, flags, mode & ALLPERMS);
    if (answer != AGAIN) return answer;
  }
  return leave_to_floor(call, flags, EACCES);
}
