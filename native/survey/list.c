#include "base/files.h"
#include "survey/survey.h"

// An entry that cannot be examined is left out, and so gets no rule.
static void list_directory(Message *reply, const char *path) {
  CLOSED_ON_RETURN int fd = open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  put_record(reply, "directory");
  Listing listing;
  begin_listing(&listing, fd);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    FileInfo info;
    if (entry->d_type == DT_LNK || !inspect(fd, entry->d_name, &info)) continue;
    if (!S_ISDIR(info.mode) && !S_ISREG(info.mode) && !S_ISFIFO(info.mode)) continue;
    put_record(reply, "entry");
    put_text(reply, "name", entry->d_name);
    put_number(reply, "directory", S_ISDIR(info.mode));
    put_number(reply, "device", info.id.device);
    put_number(reply, "inode", info.id.inode);
    put_number(reply, "links", info.links);
  }
}

void answer_list(Message *request) {
  Message reply = begin_message("listed");
  while (has_more(request) && !strcmp(take_record(request), "directory"))
    list_directory(&reply, take_text(request, "path"));
  send_message(&reply);
}
