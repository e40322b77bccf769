use harness_policy::{Finding, Invocation};
use policy_common::git::Arguments;

use crate::call::{Call, arguments};
use crate::words::{fits, fits_any, is_among};

harness_policy::rule! {
    /// A command would format, repartition or overwrite a disk.
    ///
    /// That covers `dd`, `mkfs`, `diskutil eraseDisk` and the like. Reading a disk, listing its
    /// partitions and formatting an image file all pass. The setting `scratchDisks` lists
    /// exceptions.
    ///
    /// Example: `dd if=linux.iso of=/dev/sda`
    ///
    /// Instead: Work on an image file, or give the user the command to run.
    pub DISK_WRITE = "disk-write";
}

pub const MENTIONS: &str = "/dev/s /dev/h /dev/v /dev/x /dev/nv /dev/nb /dev/m /dev/d /dev/rd \
    /dev/a /dev/l mkfs mke2fs newfs wipefs diskutil lvremove vgremove destroy";

const DISKS: &str = "/dev/{sd,hd,vd,xvd}* /dev/{nvme,nbd,mmcblk,md,dm-,disk,rdisk,ada,da,loop}[0-9]* \
    /dev/{mapper,disk,md}/**";

pub fn check(call: &Call) -> Option<Finding> {
    let sets_access = |run: &Invocation| is_among(run.program(), "sudo chmod chown");
    let writes_data = !call.runs.iter().all(sets_access) || call.line().contains('>');
    let written = call.tool.writes.iter().filter(|path| writes_data && fits(path, DISKS));
    let mut disks = written.map(String::as_str).chain(call.runs.iter().filter_map(erased));
    let disk = disks.find(|disk| !fits_any(disk, &call.settings.scratch_disks))?;
    let finding = Finding::error(DISK_WRITE, format!("this would destroy the data on {disk}"));
    Some(finding.help("work on an image file, or give the user the command to run"))
}

fn erased(run: &Invocation) -> Option<&str> {
    let flags = Arguments::read(arguments(run), "reportformat=");
    let has = |list: &str| arguments(run).any(|word| fits(&word.to_ascii_lowercase(), list));
    let device = flags.operands.iter().copied().find(|word| word.starts_with("/dev/"));
    let last = flags.operands.last().copied();
    let (erases, target) = match run.program() {
        "wipefs" => (flags.has_any(&["-a", "--all", "-o", "--offset"]) && !flags.has("-n"), device),
        "fdisk" | "sfdisk" | "gdisk" | "cfdisk" => {
            (!has("-l -d -s -j --list --dump --json"), device)
        }
        "parted" => (has("mklabel mktable mkpart rm resizepart"), device),
        "sgdisk" => (has("-[zodn] --zap* --clear --delete* --new*"), device),
        "badblocks" => (flags.has("-w"), device),
        "cryptsetup" => (has("luksformat erase lukserase"), device),
        "nvme" | "hdparm" => (has("format sanitize --security-erase*"), device),
        "diskutil" => (has("erase* zerodisk randomdisk secureerase partitiondisk reformat"), last),
        "lvremove" | "vgremove" => (!has("-h -t"), last),
        "lvm" => (has("lvremove vgremove") && !has("-h -t"), last),
        "zpool" | "zfs" => (has("destroy") && !flags.has("-n"), last),
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => (!flags.has("-n"), device),
        program => {
            (fits(program, "mkfs* newfs* mkswap mkdosfs blkdiscard pvremove pvcreate"), device)
        }
    };
    target.filter(|_| erases && !has("--help --dry-run --no-act --test"))
}
