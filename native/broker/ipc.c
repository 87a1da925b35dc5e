// System V IPC has one namespace for the whole machine. The run reaches the objects that it made, and they go with it.
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "broker/handlers.h"
#include "plan/ledger.h"

static int control(const OwnedIpc *object, int command) {
  union {
    struct shmid_ds memory;
    struct semid_ds semaphores;
    struct msqid_ds queue;
  } state;
  if (object->kind == IPC_MEMORY) return shmctl(object->id, command, &state.memory);
  return object->kind == IPC_QUEUE ? msgctl(object->id, command, &state.queue)
                                   : semctl(object->id, 0, command, &state.semaphores);
}

static bool is_own(int kind, int id) {
  for (size_t i = 0; i < ledger->ipc_count; i++)
    if (ledger->ipc[i].id == id && (int)ledger->ipc[i].kind == kind) return true;
  return false;
}

static bool make_room(void) {
  for (size_t i = ledger->ipc_count; ledger->ipc_count == IPC_LIMIT && i-- > 0;)
    if (control(&ledger->ipc[i], IPC_STAT) && errno != EACCES) ledger->ipc[i] = ledger->ipc[--ledger->ipc_count];
  return ledger->ipc_count < IPC_LIMIT;
}

static int get(const Call *call, int kind, int flags) {
  const uint64_t *a = call->arguments;
  return kind == IPC_MEMORY  ? shmget(a[0], a[1], flags)
         : kind == IPC_QUEUE ? msgget(a[0], flags)
                             : semget(a[0], a[1], flags);
}

Answer on_ipc_use(int kind, int id) {
  // probe foreign-ipc-refused: true
  if (is_own(kind, id)) return PASS;
  if (control(&(OwnedIpc){kind, id}, IPC_STAT) && errno == EINVAL) return -EINVAL;
  record_denial("connect", "a System V IPC object of another program", "local-service");
  return -EACCES;
}

Answer on_ipc_get(const Call *call, int kind) {
  int flags = call->arguments[kind == IPC_QUEUE ? 1 : 2], id;
  bool creating = flags & IPC_CREAT || (key_t)call->arguments[0] == IPC_PRIVATE;
  if (creating && !make_room()) return -ENOSPC;
  if (creating && (id = get(call, kind, flags | IPC_EXCL)) >= 0) {
    ledger->ipc[ledger->ipc_count++] = (OwnedIpc){kind, id};
    return id;
  }
  if ((creating && (errno != EEXIST || flags & IPC_EXCL)) || (id = get(call, kind, flags & ~IPC_CREAT)) < 0)
    return -errno;
  Answer answer = on_ipc_use(kind, id);
  return answer == PASS ? id : answer;
}

void remove_owned_ipc(void) {
  while (ledger->ipc_count > 0) control(&ledger->ipc[--ledger->ipc_count], IPC_RMID);
}
