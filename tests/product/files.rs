//! Cells that name an image or a PDF.

use rowcall_testkit::{Provider, Reply};

use crate::{
    BackEnd, RUN, column, project,
    services::{WIRES, served},
};

on_every_back_end!(a_changed_file_is_a_changed_request);

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and then its pixels";
const PDF: &[u8] = b"%PDF-1.4 and then its pages";

#[test]
fn every_wire_gets_the_files_and_the_output_keeps_their_names() {
    for setup in WIRES {
        let (provider, project) = served(setup, 0, "concurrency = 1", Reply::echo);
        std::fs::create_dir(project.path("사진")).unwrap();
        project.write("사진/a.PNG", PNG);
        project.write("b.pdf", PDF);
        project.write("in.csv", "id,text\n1,\n2,사진\\a.PNG\n3,b.pdf\n");
        assert_eq!(
            project.run(&format!("{RUN} --prompt See:{{{{text}}}}")).exits(0).says("gets the images and PDFs").json()["skipped"],
            1
        );
        let sent: Vec<_> = provider.calls().into_iter().map(|mut call| (call.prompt, call.files.remove(0))).collect();
        let sent: Vec<_> =
            sent.iter().map(|(prompt, file)| (prompt.as_str(), file.media_type.as_str(), &file.bytes[..])).collect();
        assert_eq!(sent, [("See:", "image/png", PNG), ("See:", "application/pdf", PDF)], "{setup:?}");
        assert_eq!(column(&project, "out.csv", "text"), ["", "사진\\a.PNG", "b.pdf"]);
    }
}

fn a_changed_file_is_a_changed_request(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, _servers) = back_end.project(&provider, 0, "");
    project.write("in.csv", "text\na.png\nb.png\n");
    project.write("a.png", PNG);
    for pixels in [&b"1"[..], b"2"] {
        project.write("b.png", [PNG, pixels].concat());
        project.run(RUN).exits(0);
    }
    assert_eq!((provider.count(), provider.calls()[2].files[0].bytes.last()), (3, Some(&b'2')));
}

#[test]
fn a_file_that_cannot_be_sent_is_refused_before_any_call() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    std::fs::create_dir(project.path("set")).unwrap();
    for (name, bytes) in [("set/a.png", PNG), ("outside.png", PNG), ("set/notes.png", b"only text")] {
        project.write(name, bytes);
    }
    let run = format!("{RUN} --input set/in.csv");
    for (cell, fault) in
        [("gone.png", "no such file"), ("notes.png", "is no PNG"), ("../outside.png", "outside the input's folder")]
    {
        project.write("set/in.csv", format!("text\na.png\n{cell}\n"));
        project.run(&run).exits(2).says(&format!("row 2, column `text`: `{cell}`")).says(fault);
    }
    project.write_job("files: text");
    project.edit("rowcall.toml", "[models.m]", "[models.m]\ntakes_files = false");
    project.run(&run).exits(2).says("takes only text");
    assert_eq!(provider.count(), 0);

    project.edit("rowcall.toml", "takes_files = false", "");
    project.run(&run).exits(0);
    project.write_job("files: []");
    project.run(&run).exits(0);
    assert_eq!(column(&project, "out.csv", "output_response"), ["echo: a.png", "echo: ../outside.png"]);
}

#[test]
fn a_web_address_is_text_unless_its_column_is_listed() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.csv", "text\nhttps://example.com/a.png\n");
    project.run(RUN).exits(0);
    project.write_job("files: [text]");
    project.run(RUN).exits(0);
    assert_eq!(provider.calls().iter().map(|call| call.file_urls.len()).collect::<Vec<_>>(), [0, 1]);
}
