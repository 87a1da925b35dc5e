// Functions that do their work another way inside the cage, or see to it that a refusal gets its name.
#pragma once

long make_socket_pair(int family, int type, int protocol, long ends);
long index_of_interface(const char *name);
long name_of_interface(int index, char *name);
long send_signal(int process, int signal);
long open_directory(long path);
long scan_directory(long path, long list, long filter, long order);
