//! A real server on loopback, with stand-in readers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use plate_pipeline::{Frame, ReadPlates, Readings};
use plate_server::{Limits, Server};
use tokio::sync::oneshot;

/// A GIF of one pixel.
const PICTURE: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
const BASE64: &str = "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs";
const FORM: &str = "Content-Type: multipart/form-data; boundary=cut\r\n";

/// A reader that does something, and finds nothing.
struct StandIn<F>(F);

impl<F: Fn() + Sync> ReadPlates for StandIn<F> {
    fn read(&self, _: &Frame) -> Readings {
        self.0();
        Readings::default()
    }
}

/// Runs `client` against a server, which stops when the sender is dropped.
fn serve(
    limits: Limits,
    read: impl Fn() + Sync,
    client: impl FnOnce(SocketAddr, oneshot::Sender<()>),
) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let (stop, stopped) = oneshot::channel();
    let server = Server::new(listener, limits).unwrap();
    let reader = StandIn(read);
    thread::scope(|scope| {
        scope.spawn(|| server.run(&reader, async { stopped.await.unwrap_or(()) }));
        client(address, stop);
    });
}

fn send(address: SocketAddr, line: &str, headers: &str, body: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    let head = format!("{line} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n{headers}\r\n");
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    stream
}

fn post(address: SocketAddr, headers: &str, body: &[u8]) -> TcpStream {
    send(address, "POST /v1/read", &format!("{headers}Content-Length: {}\r\n", body.len()), body)
}

fn answer(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[track_caller]
fn expect(stream: TcpStream, status: u16, text: &str) {
    let answer = answer(stream);
    assert!(answer.starts_with(&format!("HTTP/1.1 {status}")) && answer.contains(text), "{answer}");
}

/// A form with a note, and then the picture under each of these names.
fn form(names: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let part = |field: &[u8], content: &[u8]| {
        let start = b"--cut\r\nContent-Disposition: form-data; name=";
        [start, field, b"\r\n\r\n", content, b"\r\n"].concat()
    };
    let file = |name: &[u8]| part(&[b"any; filename=\"", name, b"\""].concat(), PICTURE);
    let files = names.iter().flat_map(|name| file(name.as_ref()));
    part(b"note", b"gate 2").into_iter().chain(files).chain(*b"--cut--\r\n").collect()
}

#[test]
fn each_request_gets_its_answer() {
    let client = |at, _stop| {
        expect(post(at, "", PICTURE), 200, r#"{"file":"-","width":1,"height":1,"#);
        expect(post(at, FORM, &form(&["车.gif"])), 200, r#"{"file":"车.gif","width":1,"#);
        expect(post(at, FORM, &form(&[b"\xB3\xB5.gif"])), 200, r#"{"file":"\\xB3\\xB5.gif","#);
        expect(post(at, FORM, &form(&["a", "b"])), 400, "several files");
        expect(post(at, FORM, &form(&[""; 0])), 400, "no field with a file name");
        expect(post(at, FORM, &form(&["a"])[..150]), 400, r#"{"error":"#);
        expect(post(at, "", b""), 400, "the file is empty");
        let chunks =
            [b"6\r\n", &PICTURE[..6], b"\r\n1d\r\n", &PICTURE[6..], b"\r\n0\r\n\r\n"].concat();
        expect(send(at, "POST /v1/read", "Transfer-Encoding: chunked\r\n", &chunks), 200, "plates");
        expect(post(at, "", b"<html>"), 415, r#"{"file":"-","error":"not a picture"#);
        let vast = [&PICTURE[..6], &[255; 4], &PICTURE[10..]].concat();
        expect(post(at, "", &vast), 413, "megapixels");
        let json = |body: &str| post(at, "Content-Type: application/json\r\n", body.as_bytes());
        expect(
            json(&format!(r#"{{"image": "{BASE64}=", "file": "a"}}"#)),
            200,
            r#"{"file":"a","width":1,"#,
        );
        expect(
            json(&format!(r#" {{"image": "data:image/gif;base64,\r\n{BASE64}"}}"#)),
            200,
            r#""width":1,"#,
        );
        expect(json(r#"{"image": "R0l*"}"#), 400, "not base64");
        expect(
            json(&format!(r#"{{"image": "{BASE64}", "home": "川"}}"#)),
            400,
            "options in the query",
        );
        let half_closed = post(at, "", PICTURE);
        half_closed.shutdown(std::net::Shutdown::Write).unwrap();
        expect(half_closed, 200, r#""width":1,"#);
        expect(send(at, "GET /health", "", b""), 200, r#""status":"ok""#);
        expect(send(at, "GET /", "", b""), 200, "default-src 'none'");
        expect(send(at, "GET /v1/read", "", b""), 405, "POST a picture");
        expect(send(at, "GET /other", "", b""), 404, "POST a picture");
    };
    serve(Limits { time: Duration::MAX, ..Limits::default() }, || {}, client);
}

#[test]
fn the_limit_on_bodies_is_ours_and_clients_hear_of_it() {
    let limit = 3 << 20;
    let client = |at, _stop| {
        let padded = |bytes: &[u8], length| [bytes, &vec![0; length - bytes.len()]].concat();
        expect(post(at, FORM, &padded(&form(&["a"]), limit)), 200, "plates");
        expect(post(at, "", &padded(PICTURE, limit + 1)), 413, "over the limit");
        expect(post(at, "", &padded(PICTURE, 8 * limit)), 413, "over the limit");
        let chunk = [format!("{limit:x}\r\n").as_bytes(), &vec![0; limit], b"\r\n"].concat();
        let chunks = [&chunk.repeat(2)[..], b"0\r\n\r\n"].concat();
        expect(send(at, "POST /v1/read", "Transfer-Encoding: chunked\r\n", &chunks), 413, "limit");
    };
    serve(Limits { body: limit, ..Limits::default() }, || {}, client);
}

#[test]
fn a_full_queue_refuses_and_a_shutdown_finishes_what_has_begun() {
    let turn = Barrier::new(2);
    let hold = || [(); 2].iter().for_each(|()| _ = turn.wait());
    serve(Limits { queue: 1, ..Limits::default() }, hold, |at, stop| {
        let held = post(at, "", PICTURE);
        let idle = TcpStream::connect(at).unwrap();
        turn.wait();
        let [refused, health] =
            [post(at, "", PICTURE), send(at, "GET /health", "", b"")].map(answer);
        drop(stop);
        let idle = answer(idle);
        turn.wait();
        assert!(refused.starts_with("HTTP/1.1 503") && refused.contains("retry-after: 1"));
        assert!(health.starts_with("HTTP/1.1 200") && idle.is_empty());
        expect(held, 200, "plates");
    });
}

#[test]
fn all_bodies_share_one_allowance_of_memory() {
    let turn = Barrier::new(2);
    let hold = || [(); 2].iter().for_each(|()| _ = turn.wait());
    serve(Limits { body: 1000, memory: 1500, ..Limits::default() }, hold, |at, _stop| {
        let held = post(at, "", &[PICTURE, &[0; 900]].concat());
        turn.wait();
        let refused = answer(post(at, "", &[0; 900]));
        turn.wait();
        assert!(refused.starts_with("HTTP/1.1 503") && refused.contains("memory"), "{refused}");
        expect(held, 200, "plates");
        expect(post(at, "", &[0; 900]), 415, "not a picture");
    });
}

#[test]
fn slow_clients_do_not_shut_others_out() {
    let client = |at, _stop| {
        let slow = [(); 3].map(|()| {
            let head = "Content-Length: 1000\r\nExpect: 100-continue\r\n";
            let mut stream = send(at, "POST /v1/read", head, b"");
            stream.read_exact(&mut [0; "HTTP/1.1 100".len()]).unwrap();
            stream.write_all(b"GIF").unwrap();
            stream
        });
        expect(post(at, "", PICTURE), 200, "plates");
        drop(slow);
    };
    serve(Limits { queue: 1, body: 1000, memory: 1000, ..Limits::default() }, || {}, client);
}

#[test]
fn stalled_clients_are_let_go() {
    let client = |at, _stop| {
        expect(send(at, "POST /v1/read", "Content-Length: 9\r\n", b"GIF"), 503, "took over");
        let mut half_a_head = TcpStream::connect(at).unwrap();
        half_a_head.write_all(b"POST /v1/re").unwrap();
        assert_eq!(answer(half_a_head), "");
    };
    serve(Limits { time: Duration::from_millis(200), ..Limits::default() }, || {}, client);
}

#[test]
fn a_panic_costs_one_request() {
    let client = |at, _stop| {
        expect(post(at, "", PICTURE), 500, "the reader failed");
        expect(post(at, "", b"text"), 415, "not a picture");
    };
    let limits = Limits { queue: 1, jobs: 1, ..Limits::default() };
    serve(limits, || std::panic::resume_unwind(Box::new(())), client);
}

#[test]
fn mutations_of_a_form_or_of_json_get_a_plain_answer() {
    let client = |at, _stop| {
        // One connection, since a connection for each would use up the ports.
        let mut stream = BufReader::new(TcpStream::connect(at).unwrap());
        let json = format!(r#"{{"image": "data:;base64,{BASE64}", "file": "a"}}"#).into_bytes();
        mutants::check(&[form(&["a.gif"]), form(&[b"\xB3\xB5"]), json], 1500, |body| {
            let kind = if body.starts_with(b"{") { "" } else { FORM };
            let head =
                format!("POST /v1/read HTTP/1.1\r\n{kind}Content-Length: {}\r\n\r\n", body.len());
            stream.get_mut().write_all(&[head.as_bytes(), body].concat()).unwrap();
            let mut lines = (&mut stream).lines().map(Result::unwrap);
            let status = lines.next().unwrap();
            assert!(["200", "400", "413", "415"].contains(&&status[9..12]), "{status}");
            let json = lines.skip_while(|line| !line.is_empty()).nth(1).unwrap();
            serde_json::from_str::<serde_json::Value>(&json).unwrap()["plates"].is_array()
        });
    };
    serve(Limits::default(), || {}, client);
}

#[test]
fn the_readers_options_are_query_parameters() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let (stop, stopped) = oneshot::channel::<()>();
    let server = Server::new(listener, Limits::default()).unwrap();
    let reader = plate_pipeline::Reader::default();
    let car =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/car.jpg")).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| server.run(&reader, async { stopped.await.unwrap_or(()) }));
        let _stop = stop;
        for (query, status, text) in [
            ("home=%E5%B7%9D&home=%E4%BA%ACA&min-width=100", 200, "京A12345"),
            ("region=0,0,100,100", 200, r#""plates":[]"#),
            ("rotate=90", 200, r#""width":320,"height":480"#),
            ("rotate=45", 400, "rotate must be"),
            ("regoin=0,0,9,9", 400, "there is no option"),
        ] {
            let length = format!("Content-Length: {}\r\n", car.len());
            expect(send(address, &format!("POST /v1/read?{query}"), &length, &car), status, text);
        }
    });
}
