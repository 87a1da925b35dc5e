#!/bin/bash
# Turns a fresh Debian tree into the guest's root. mmdebstrap calls it with the tree's path.
set -euo pipefail
cd "$1"

# The kernel is unpacked, not installed: Debian's own initrd takes long to make and to run under emulation.
package=$(chroot . apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
chroot . apt-get -qq -o APT::Sandbox::User=root download "$package"
dpkg-deb --extract linux-image-*.deb kernel
mv kernel/boot/vmlinuz-* vmlinuz

# The disks are virtio, whose drivers are modules. NVMe is built in, but QEMU 7.2's now and then stops answering.
mkdir -p initrd/{dev,root}
cp usr/bin/busybox initrd/
find kernel -name 'virtio*.ko*' -exec cp {} initrd/ ';'
find initrd -name '*.xz' -exec initrd/busybox unxz {} ';'
cat >initrd/init <<'INIT'
#!/busybox sh
for module in virtio virtio_ring virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk; do
  if [ -e "/$module.ko" ]; then /busybox insmod "/$module.ko"; fi
done
/busybox mount -t devtmpfs devtmpfs /dev
/busybox mount -t ext4 /dev/vda /root
exec /busybox switch_root /root /lib/systemd/systemd
INIT
chmod +x initrd/init
(cd initrd && find . | ./busybox cpio -o -H newc) >initrd.cpio
rm -r linux-image-*.deb kernel initrd

chroot . useradd --create-home --uid 1000 --shell /bin/bash dev
echo guest >etc/hostname
echo '127.0.0.1 localhost guest' >etc/hosts
tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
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
ExecStart=mount /dev/vdb /job
ExecStart=bash /job/start.sh
UNIT
