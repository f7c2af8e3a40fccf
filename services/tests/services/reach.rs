//! Addresses are only classified here. Every request is aimed at a server of the test's own.

use std::{env, process::Command};

use rowcall_services::check_custom;
use rowcall_testkit::outside::{Response, Server};

use super::*;

fn permits(reach: &Reach, host: &str) -> bool {
    let checked = check_custom(&definition("", &format!("http://{host}/"), &[], ""), reach);
    checked.inspect_err(|reason| assert!(reason.contains("is not a public address"), "{host}: {reason}")).is_ok()
}

#[test]
fn special_addresses_are_refused_in_every_spelling() {
    let special = "127.0.0.1 127.255.255.254 0.0.0.0 0 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.1 \
        100.64.0.1 100.127.255.255 192.0.0.8 192.0.2.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 \
        255.255.255.255 2130706433 0x7f000001 0177.0.0.1 127.1 127.0.0.1. １２７.0.0.1 %31%30.0.0.1 \
        localhost LOCALHOST. app.localhost [::] [::1] [::127.0.0.1] [::ffff:10.0.0.1] [::ffff:0:a00:1] [64:ff9b::a00:1] \
        [64:ff9b:1::1] [2002:a00:1::] [2001::1] [2001:db8::1] [3fff::1] [100::1] [fc00::1] [fd12::1] [fe80::1] \
        [fec0::1] [ff02::1]";
    let public = "example.com localhost.example.com 1.2.3.4 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 \
        223.255.255.255 [2600::1] [2001:200::1] [::ffff:1.2.3.4] [64:ff9b::102:304]";
    for host in special.split_whitespace() {
        assert!(!permits(&reach(&[]), host) && permits(&Reach::anywhere(), host), "{host}");
    }
    for host in public.split_whitespace() {
        assert!(permits(&reach(&[]), host), "{host}");
    }
}

#[test]
fn the_operator_allows_addresses_ranges_and_names() {
    let allowed = reach(&["10.1.0.0/16", "192.168.0.7", "fd00::/8", "App.Localhost"]);
    for host in ["10.1.255.1", "[::ffff:10.1.0.1]", "192.168.0.7:8080", "[fd12::1]", "app.localhost"] {
        assert!(permits(&allowed, host), "{host}");
    }
    for host in ["10.2.0.1", "192.168.0.8", "[fc00::1]", "localhost"] {
        assert!(!permits(&allowed, host), "{host}");
    }
    for entry in ["10.0.0.0/33", "http://crm", "crm:80", "*.corp", "10.1", ""] {
        assert!(Reach::public(&[entry.into()]).is_err(), "{entry}");
    }
}

#[tokio::test]
async fn a_refused_host_blocks_and_a_refused_redirect_is_told() {
    let inside = Server::start(|_| Response::text(200, "inside"));
    let tool = definition("", &inside.url(), &[], "");
    assert_fault!(call(&custom_in(&tool, &reach(&[])), json!({})).await, Blocked, "allow_addresses");

    let url = inside.url();
    let allowed = Server::start(move |_| Response::redirect(302, &url));
    let by_name = definition("", &format!("http://localhost:{}", allowed.port()), &[], "");
    let outcome = call(&custom_in(&by_name, &reach(&["localhost"])), json!({})).await;
    assert_fault!(outcome, Tell, "a redirect was not followed: 127.0.0.1 is not a public address");
    assert_eq!((allowed.count(), inside.count()), (1, 0));

    assert_eq!(call(&custom_in(&tool, &Reach::anywhere()), json!({})).await.unwrap().text, "inside");
}

/// A test cannot set its own environment safely, so it runs itself again with the proxy's variable.
#[tokio::test]
async fn only_the_operators_tools_use_the_environments_proxy() {
    const IS_CHILD: &str = "ROWCALL_TEST_BEHIND_PROXY";
    if env::var_os(IS_CHILD).is_some() {
        let server = Server::start(|_| Response::text(200, "direct"));
        let tool = definition("", &server.url(), &[], "");
        assert_eq!(call(&custom(&tool), json!({})).await.unwrap().text, "direct");
        assert_eq!(call(&custom_in(&tool, &Reach::anywhere()), json!({})).await.unwrap().text, "proxied");
    } else {
        let proxy = Server::start(|_| Response::text(200, "proxied"));
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("only_the_operators_tools_use").env_clear().env(IS_CHILD, "1").env("http_proxy", proxy.url());
        let ended = child.output().unwrap();
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stdout));
        assert_eq!(proxy.count(), 1);
    }
}
