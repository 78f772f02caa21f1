#!/usr/bin/env bash
# Usage: CGO_ENABLED=0 go test -short -exec $PWD/scripts/exec_avx512.sh ./internal/simd
# Runs a static program on an emulated Skylake-X, under a bare Linux. qemu has no
# AVX-512, and Bochs has it only for a whole machine. That is some hundred times slower than the host.
set -euo pipefail
source "$(dirname "$0")/tools.sh"
debian_packages bochs bochs-term bochsbios vgabios isolinux syslinux-common xorriso cpio busybox-static >&2
fetch_linux

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1" "$work/program"
shift
cd "$work"
mkdir disc proc
cp /bin/busybox .
# stty waits until the console has sent everything.
cat >init <<END
#!/busybox sh
/busybox mount -t proc proc /proc
PYPTO_ISA=avx512 /program ${*@Q}
echo "[status \$?]"
/busybox stty sane
END
chmod +x init
printf '%s\n' busybox init proc program | cpio --quiet --create --format=newc >disc/initrd
cp "$linux" /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
# Linux rejects the sizes that Bochs gives for XSAVES and XSAVEC. When init ends it panics, and halts Bochs.
cat >disc/isolinux.cfg <<END
default linux
label linux
kernel vmlinuz
append initrd=initrd console=ttyS0,115200 quiet clearcpuid=xsaves,xsavec mitigations=off cryptomgr.notests panic=-1 reboot=t
END
xorriso -report_about SORRY -as mkisofs -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc 2>/dev/null
cat >bochsrc <<END
megs: 1024
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console
display_library: term
# Nothing reads that terminal, and Bochs would stop once it is full.
vga: update_freq=1, realtime=0
sound: driver=dummy
panic: action=fatal
END
# Debian's Bochs starts in its debugger, and always ends with an error.
echo continue | TERM=xterm bochs -q -f bochsrc &>log || true
grep -av '^\[' console || true
grep -aqF '[status 0]' console
