//! Which files a confined process can open.
//!
//! Only Landlock's first version is used, so every kernel gives the sandbox that the tests see. What later versions
//! add (truncation, devices' ioctls, sockets, signals) is closed in `syscalls`.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, make_bitflags, path_beneath_rules,
};

/// For a call in its scratch folder. It can make no folder, in which files could hide from the count and the cleaning.
pub const SCRATCH: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{ReadDir | ReadFile | WriteFile | MakeReg | RemoveFile});

/// Denies all but reading `readable`, where they exist, and the given rights beneath `folders`.
pub fn ruleset(readable: &[PathBuf], folders: &[(&Path, BitFlags<AccessFs>)]) -> io::Result<RulesetCreated> {
    let mut ruleset = reading(readable).map_err(io::Error::other)?;
    for &(folder, rights) in folders {
        let rule = PathBeneath::new(PathFd::new(folder).map_err(io::Error::other)?, rights);
        ruleset = ruleset.add_rule(rule).map_err(io::Error::other)?;
    }
    Ok(ruleset)
}

fn reading(readable: &[PathBuf]) -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V1)))?
        .add_rules(path_beneath_rules(["/dev/null"], AccessFs::ReadFile | AccessFs::WriteFile))
}
