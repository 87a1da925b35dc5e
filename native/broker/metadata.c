// Landlock does not see these calls, so none is ever passed: the broker performs it on the pinned file, or refuses.
#include <sys/xattr.h>

#include "broker/arrivals.h"
#include "broker/handlers.h"
#include "broker/hard_links.h"
#include "broker/judge.h"
#include "broker/own_writes.h"
#include "broker/programs.h"
#include "broker/terminals.h"
#include "broker/touches.h"
#include "broker/vetted.h"

enum { XATTR_VALUE_LIMIT = 65536, FILE_FLAGS_SIZE = 32 };
// An ACL is a 4-byte header and 8-byte entries, the first of them the owner's.
enum { ACL_OWNER_BITS = 6 };

static bool is_writable(const Entry *entry, const Verdict *verdict, bool touching) {
  if (entry->directory < 0) return S_ISFIFO(entry->info.mode) || S_ISSOCK(entry->info.mode);
  if (S_ISCHR(entry->info.mode)) return is_own_terminal(&entry->info) || (touching && verdict->mark.flags & MARK_WRITE);
  // A writable tree's own root stands in a directory that is not.
  bool root = S_ISDIR(entry->info.mode) && verdict->mark.flags & (MARK_WRITE | MARK_TREE) &&
              !(verdict->mark.flags & MARK_IN_POOL);
  bool draft = verdict->mark.flags & MARK_DRAFT && entry->held & S_IWUSR;
  return verdict->writable || root || draft;
}

// A file that the command has open for writing is writable, unless it came in as stdin. A copy of the descriptor shows
// both the file and its mode at one instant.
static bool take_written(const Call *call, int fd, Entry *entry) {
  entry->file = call->plan->takes_descriptors ? take_descriptor(call, fd) : -1;
  bool writing = entry->file >= 0 && (fcntl(entry->file, F_GETFL) & O_ACCMODE) != O_RDONLY;
  if (writing && inspect(entry->file, "", &entry->info) && S_ISREG(entry->info.mode) && !is_stdin(entry->info.id))
    return true;
  close_fd(&entry->file);
  return false;
}

// Pins the file as `entry->file`. 0 if the command may change it, and UNDECIDED if that is still to be judged.
static Answer find_file(const Call *call, PathArgument path, int flags, Entry *entry) {
  if (flags & ~(BY_DESCRIPTOR | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) return -EINVAL;
  if (flags & BY_DESCRIPTOR && path.base < 0) return -EBADF;
  if (flags & BY_DESCRIPTOR && take_written(call, path.base, entry)) return is_waiting(call) ? 0 : -ESRCH;
  for (int tries = 0; entry->file < 0; tries++) {
    release_entry(entry);
    bool found = flags & BY_DESCRIPTOR ? resolve_descriptor(call, path.base, entry)
                                       : resolve_argument(call, path.base, path.address, flags, entry);
    if (!found) return -errno;
    // What is done to a lent copy is done to the original later, and so to all of its hard links.
    bool by_name = !(flags & BY_DESCRIPTOR) && entry->file < 0;
    if (by_name && is_lent_and_linked_outside(entry->info.id) && take_back_before_write(entry->info.id)) continue;
    if (pin_file(entry) < 0 && tries >= 8) return -errno;
  }
  return flags & BY_DESCRIPTOR && !entry->held ? -EBADF : UNDECIDED;
}

// `touching` is setting the file's times to now.
static Answer require_writable(const Call *call, const Entry *entry, bool touching) {
  Verdict verdict = judge(entry, false);
  // probe metadata-judged: remove
  if (!is_writable(entry, &verdict, touching)) return deny(entry, "metadata", verdict.rule, -EPERM);
  return is_waiting(call) ? 0 : -ESRCH;
}

// 0 once `entry->file` is a file that the command may change.
static Answer find_writable(const Call *call, PathArgument path, int flags, bool touching, Entry *entry) {
  Answer answer = find_file(call, path, flags, entry);
  return answer == UNDECIDED ? require_writable(call, entry, touching) : answer;
}

// Installers set a hook's mode each time. That it has the mode already is no change, and nothing is done.
static bool keeps_protected_mode(const Entry *entry, mode_t mode) {
  if ((mode & ALLPERMS) != (entry->info.mode & ALLPERMS) || S_ISLNK(entry->info.mode)) return false;
  Verdict verdict = judge(entry, false);
  return verdict.zone == ZONE_SERVED && verdict.readable && !verdict.writable;
}

// The last step before a call changes the file, after which `entry->file` may be a copy. False with errno.
static bool prepare_change(const Call *call, Entry *entry, TouchKind kind) {
  // A file without a directory is a pipe or a socket, or is open for writing and so has been through all this.
  if (entry->directory < 0) return true;
  bool by_owner = kind == TOUCH_METADATA && entry->info.owner == geteuid();
  if (!by_owner && !may_write(AT_FDCWD, own_link(entry->file).text, &entry->info)) return true;
  // probe metadata-recorded: remove
  note_change(kind, entry);
  // probe changed-link-parted: true
  if (!has_names_outside(call->plan, entry)) return true;
  return make_own_copy(call, entry, "metadata");
}

// The next survey has to find each hole again, and through it its link's target and its other names.
// probe way-to-hole-searchable: false
static bool hides_hole(const Entry *entry, mode_t owner_bits) {
  const Hole *hole = S_ISDIR(entry->info.mode) && (owner_bits & 5) != 5 ? judge(entry, false).beneath : NULL;
  return hole && deny(entry, "metadata", hole->rule, true);
}

Answer on_chmod(const Call *call, PathArgument path, int flags, mode_t mode) {
  Answer vetted = vet_chmod(call, path, flags, mode);
  if (vetted != PASS) return vetted;
  ENTRY(entry);
  Answer answer = find_file(call, path, flags, &entry);
  if (answer == UNDECIDED && keeps_protected_mode(&entry, mode)) return 0;
  if (answer == UNDECIDED) answer = require_writable(call, &entry, false);
  if (answer) return answer;
  if (S_ISLNK(entry.info.mode)) return -EOPNOTSUPP;
  // probe setuid-chmod-refused: remove
  if (mode & (S_ISUID | S_ISGID) && !S_ISDIR(entry.info.mode)) return deny(&entry, "metadata", "setuid", -EPERM);
  if (hides_hole(&entry, mode >> 6)) return -EPERM;
  // probe same-mode-unrecorded: true
  bool changes = (mode & ALLPERMS) != (entry.info.mode & ALLPERMS);
  if (changes && !prepare_change(call, &entry, TOUCH_METADATA)) return -errno;
  return outcome(chmod(own_link(entry.file).text, mode));
}

// Without capabilities, only the group can change.
static bool changes_group(const Entry *entry, uid_t owner, gid_t group) {
  struct stat now;
  if (fstat(entry->file, &now) || (owner != (uid_t)-1 && owner != now.st_uid)) return false;
  return group != now.st_gid && (group == getegid() || group_member(group));
}

Answer on_chown(const Call *call, PathArgument path, int flags, uid_t owner, gid_t group) {
  ENTRY(entry);
  Answer answer = find_writable(call, path, flags, false, &entry);
  if (answer) return answer;
  if (changes_group(&entry, owner, group) && !prepare_change(call, &entry, TOUCH_METADATA)) return -errno;
  return outcome(fchownat(entry.file, "", owner, group, AT_EMPTY_PATH));
}

static Answer read_times(const Call *call, uint64_t address, TimeLayout layout, struct timespec times[2]) {
  int64_t words[4];
  if (!read_memory(call, address, words, layout == TIMES_IN_SECONDS ? sizeof words / 2 : sizeof words)) return -errno;
  for (int i = 0; i < 2; i++) {
    int64_t fraction = layout == TIMES_IN_SECONDS ? 0 : words[2 * i + 1];
    if (layout == TIMES_IN_MICROSECONDS && (fraction < 0 || fraction >= 1000000)) return -EINVAL;
    times[i] = (struct timespec){words[layout == TIMES_IN_SECONDS ? i : 2 * i],
                                 layout == TIMES_IN_MICROSECONDS ? fraction * 1000 : fraction};
  }
  return 0;
}

Answer on_utimes(const Call *call, PathArgument path, int flags, uint64_t address, TimeLayout layout) {
  ENTRY(entry);
  struct timespec times[2];
  Answer answer = address ? read_times(call, address, layout, times) : 0;
  if (!answer) answer = find_writable(call, path, flags, !address, &entry);
  if (answer) return answer;
  // git sets the times of an object or a pack to now whenever it finds one there already. That is worth no copy.
  if (!address) note_change(TOUCH_METADATA, &entry);
  if (address && !prepare_change(call, &entry, TOUCH_METADATA)) return -errno;
  return outcome(utimensat(entry.file, "", address ? times : NULL, AT_EMPTY_PATH));
}

Answer on_truncate(const Call *call, PathArgument path, off_t length) {
  ENTRY(entry);
  if (length < 0) return -EINVAL;
  Answer answer = find_writable(call, path, 0, false, &entry);
  if (answer == -EPERM) return -EACCES;
  if (answer) return answer;
  Verdict verdict = judge(&entry, false);
  answer = review_change(call, &entry, &verdict, "write");
  if (answer != UNDECIDED) return answer;
  bool resizes = (uint64_t)length != entry.info.size;
  if (S_ISREG(entry.info.mode) && resizes && !prepare_change(call, &entry, TOUCH_WRITE)) return -errno;
  if (truncate(own_link(entry.file).text, length)) return -errno;
  if (secret_flags(entry.name, NULL) && !(verdict.mark.flags & MARK_WRITING)) take_as_own(entry.file);
  return 0;
}

static Answer read_attribute_name(const Call *call, char name[XATTR_NAME_MAX + 1]) {
  if (read_string(call, call->arguments[1], name, XATTR_NAME_MAX + 1)) return 0;
  return errno == ENAMETOOLONG ? -ERANGE : -errno;
}

Answer on_setxattr(const Call *call, PathArgument path, int flags) {
  ENTRY(entry);
  static char value[XATTR_VALUE_LIMIT];
  char name[XATTR_NAME_MAX + 1];
  size_t size = call->arguments[3];
  if (size > sizeof value) return -E2BIG;
  if (size && !read_memory(call, call->arguments[2], value, size)) return -errno;
  Answer answer = read_attribute_name(call, name);
  if (!answer) answer = find_writable(call, path, flags, false, &entry);
  if (answer) return answer;
  bool acl = !strcmp(name, "system.posix_acl_access");
  if (acl && size > ACL_OWNER_BITS && hides_hole(&entry, value[ACL_OWNER_BITS])) return -EPERM;
  if (!prepare_change(call, &entry, TOUCH_METADATA)) return -errno;
  return outcome(setxattr(own_link(entry.file).text, name, value, size, call->arguments[4]));
}

Answer on_removexattr(const Call *call, PathArgument path, int flags) {
  ENTRY(entry);
  char name[XATTR_NAME_MAX + 1];
  Answer answer = read_attribute_name(call, name);
  if (!answer) answer = find_writable(call, path, flags, false, &entry);
  if (answer) return answer;
  bool is_set = getxattr(own_link(entry.file).text, name, NULL, 0) >= 0;
  if (is_set && !prepare_change(call, &entry, TOUCH_METADATA)) return -errno;
  return outcome(removexattr(own_link(entry.file).text, name));
}

Answer on_set_file_flags(const Call *call, int fd, unsigned request, uint64_t address) {
  ENTRY(entry);
  _Alignas(long) char value[FILE_FLAGS_SIZE] = {0};
  // FS_IOC_SETFLAGS is declared with a long and takes an int.
  size_t size = _IOC_SIZE(request) == sizeof(long) ? sizeof(int) : _IOC_SIZE(request);
  if (size > sizeof value || !read_memory(call, address, value, size)) return -EFAULT;
  Answer answer = find_writable(call, (PathArgument){fd, 0}, BY_DESCRIPTOR, false, &entry);
  if (answer) return answer;
  if (!S_ISREG(entry.info.mode) && !S_ISDIR(entry.info.mode)) return -ENOTTY;
  if (!prepare_change(call, &entry, TOUCH_METADATA)) return -errno;
  CLOSED_ON_RETURN int file = open(own_link(entry.file).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return outcome(file < 0 ? file : ioctl(file, request, value));
}
