#!/bin/bash
# Turns a fresh Debian tree into the guest's root. mmdebstrap calls it with the tree's path.
set -euo pipefail
cd "$1"

# Debian's cloud kernel has NVMe and ext4 built in, so it boots with neither an initrd nor modules.
kernel=$(chroot . apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
chroot . apt-get -qq -o APT::Sandbox::User=root download "$kernel"
dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz
rm linux-image-*.deb

chroot . useradd --create-home --uid 1000 --shell /bin/bash dev
echo guest >etc/hostname
echo '127.0.0.1 localhost guest' >etc/hosts
systemd_id=$(tr -d - </proc/sys/kernel/random/uuid)
echo "$systemd_id" >etc/machine-id
mkdir job

# Under emulation each of these costs a second or so of the boot, and none is needed.
touch etc/.updated var/.updated
for unit in {dev-hugepages,sys-kernel-debug,sys-kernel-tracing}.mount modprobe@.service \
  systemd-{journal-flush,modules-load,random-seed,remount-fs,tmpfiles-setup-dev,update-utmp}.service; do
  ln -sf /dev/null "etc/systemd/system/$unit"
done

# The guest boots into this unit. The second disk holds the job; the second serial port carries its output.
cat >etc/systemd/system/job.service <<'UNIT'
[Unit]
Wants=dbus.service systemd-logind.service systemd-user-sessions.service
After=dbus.service systemd-logind.service systemd-user-sessions.service
SuccessAction=reboot-immediate
FailureAction=reboot-immediate

[Service]
Type=oneshot
TasksMax=infinity
OOMPolicy=continue
ExecStart=mount /dev/nvme0n2 /job
ExecStart=bash /job/start.sh
UNIT
