import { getSystemErrorName } from "node:util";
import koffi from "koffi";

export type Pointer = bigint;
type Call = (...args: unknown[]) => number;

// None of these waits, and none is variadic: koffi takes at most 64 arguments.
const PROTOTYPES = {
  create: "int sd_bus_new(_Out_ void **bus)",
  setAddress: "int sd_bus_set_address(void *bus, const char *address)",
  setBusClient: "int sd_bus_set_bus_client(void *bus, int yes)",
  start: "int sd_bus_start(void *bus)",
  descriptor: "int sd_bus_get_fd(void *bus)",
  send: "int sd_bus_send(void *bus, void *message, _Out_ uint64_t *cookie)",
  process: "int sd_bus_process(void *bus, _Out_ void **message)",
  close: "void sd_bus_close(void *bus)",
  free: "void *sd_bus_unref(void *bus)",
  newCall:
    "int sd_bus_message_new_method_call(void *bus, _Out_ void **message, const char *destination, const char *path, const char *interface, const char *member)",
  setAutoStart: "int sd_bus_message_set_auto_start(void *message, int yes)",
  append: "int sd_bus_message_append_basic(void *message, char type, const void *value)",
  openContainer: "int sd_bus_message_open_container(void *message, char type, const char *contents)",
  closeContainer: "int sd_bus_message_close_container(void *message)",
  replyCookie: "int sd_bus_message_get_reply_cookie(void *message, _Out_ uint64_t *cookie)",
  isSignal: "int sd_bus_message_is_signal(void *message, const char *interface, const char *member)",
  isError: "int sd_bus_message_is_method_error(void *message, const char *name)",
  error: "void *sd_bus_message_get_error(void *message)",
  enterContainer: "int sd_bus_message_enter_container(void *message, char type, const char *contents)",
  skip: "int sd_bus_message_skip(void *message, const char *types)",
  readText: "int sd_bus_message_read_basic(void *message, char type, _Out_ const char **text)",
  freeMessage: "void *sd_bus_message_unref(void *message)",
  // libc's, which the loader finds among libsystemd's dependencies.
  socketOption: "int getsockopt(int fd, int level, int name, void *value, void *length)",
};

const library = koffi.load("libsystemd.so.0");

export const sd = Object.fromEntries(
  Object.entries(PROTOTYPES).map(([name, prototype]): [string, Call] => [name, library.func(prototype) as Call]),
) as Record<keyof typeof PROTOTYPES, Call>;

/** sd-bus returns a negative errno when it fails. */
export function check(status: number): number {
  if (status < 0) throw new Error(getSystemErrorName(status));
  return status;
}

/** Makes a call that hands its result back through a pointer. */
export function output<Value>(call: (place: unknown[]) => number): Value {
  const place = [null];
  check(call(place));
  return place[0] as Value;
}

/** The name and text of an error reply: an `sd_bus_error` begins with these two pointers. */
export function errorOf(message: Pointer): [name: string, text: string | null] {
  return koffi.decode(sd.error(message), "const char *", 2) as [string, string | null];
}
