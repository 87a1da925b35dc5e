#!/bin/bash
# Runs the job inside the guest. Its arguments, variables first, are in /job/argv, each ended by a zero byte.
stty -F /dev/ttyS1 -opost
ln -s /job/bin/node /usr/local/bin/node
mapfile -d '' argv </job/argv
cd /job/runcage || exit
# Through a pipe, so that the command does not take the serial port for a terminal.
env "${argv[@]}" 2>&1 </dev/null | cat >/dev/ttyS1
echo "${PIPESTATUS[0]}" >/dev/ttyS2
