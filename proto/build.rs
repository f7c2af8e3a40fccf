use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const PUBLIC: &str = "rowcall/v1/rowcall.proto";
const INTERNAL: [&str; 3] =
    ["rowcall/internal/queue.proto", "rowcall/internal/stored.proto", "rowcall/internal/work.proto"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=rowcall");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptor.bin"), protox::compile([PUBLIC], ["."])?.encode_to_vec())?;
    tonic_prost_build::configure().bytes(".").compile_fds(protox::compile(INTERNAL, ["."])?)?;
    Ok(())
}
