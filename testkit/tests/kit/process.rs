use std::process::Command;

use rowcall_testkit::Process;

fn shell(script: &str) -> Process {
    Process::spawn(Command::new("sh").args(["-c", script]))
}

#[test]
fn gives_output_and_exit_code() {
    let process = shell("echo out; echo err >&2; exit 3");
    assert_eq!((process.wait(), process.stdout(), process.stderr()), (3, "out\n".into(), "err\n".into()));
}

#[test]
fn a_frozen_process_takes_its_signal_when_thawed() {
    let process = shell("trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done");
    process.wait_until("the trap is set", || process.stdout() == "ready\n");
    process.freeze();
    process.terminate();
    assert!(process.is_running());
    process.thaw();
    assert_eq!(process.wait(), 7);
}

#[test]
fn a_killed_process_has_the_shells_exit_code() {
    let process = shell("exec sleep 600");
    process.kill();
    assert_eq!(process.wait(), 137);
}
