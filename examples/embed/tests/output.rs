#[test]
fn it_prints_an_event_the_rows_and_the_result() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_embed")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "squares has started\n1\n4\n9\nSuccess\n");
}
