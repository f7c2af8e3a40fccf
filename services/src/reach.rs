//! Which addresses a custom tool may reach.
//!
//! An address in a URL is judged before each request. A name is judged by the client's own resolver, which hands the
//! connector only permitted addresses: there is no second look-up that could answer differently.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use ipnet::IpNet;
use reqwest::{
    Client,
    dns::{Addrs, Name, Resolve, Resolving},
};
use url::{Host, Url};

use crate::{Fault, address, http::LazyClient};

/// Clones share one client and its connections.
#[derive(Clone)]
pub struct Reach {
    /// None for anywhere.
    allowed: Option<Arc<Allowed>>,
    client: Arc<LazyClient>,
}

impl Reach {
    /// Public addresses, and `allowed`: IP addresses, CIDR ranges and host names.
    pub fn public(allowed: &[String]) -> Result<Self, String> {
        let mut all = Allowed::default();
        for entry in allowed {
            if let Ok(range) = entry.parse::<IpNet>() {
                all.ranges.push(range);
            } else if let Ok(address) = entry.parse::<IpAddr>() {
                all.ranges.push(address.to_canonical().into());
            } else if let Ok(Host::Domain(name)) = Host::parse(entry)
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
            {
                all.names.push(bare(&name).to_owned());
            } else {
                return Err(format!("`{entry}` is not an IP address, a CIDR range or a host name"));
            }
        }
        Ok(Self { allowed: Some(Arc::new(all)), client: Arc::default() })
    }

    pub fn anywhere() -> Self {
        Self { allowed: None, client: Arc::default() }
    }

    /// Refuses what can be refused without a look-up.
    pub(crate) fn check(&self, url: &Url) -> Result<(), Refused> {
        self.allowed.as_ref().map_or(Ok(()), |allowed| allowed.check(url))
    }

    /// The client does not judge an address written in a URL: `check` comes first.
    pub(crate) fn client(&self) -> Result<&Client, Fault> {
        self.client.get(|builder| match &self.allowed {
            // A proxy would look the name up itself.
            Some(allowed) => builder.no_proxy().dns_resolver(Resolver(allowed.clone())),
            None => builder,
        })
    }
}

/// By default, nothing but public addresses.
#[derive(Default)]
pub struct Allowed {
    ranges: Vec<IpNet>,
    names: Vec<String>,
}

impl Allowed {
    pub fn check(&self, url: &Url) -> Result<(), Refused> {
        let is_permitted = match url.host() {
            Some(Host::Ipv4(address)) => self.permits(address.into()),
            Some(Host::Ipv6(address)) => self.permits(address.into()),
            Some(Host::Domain(name)) if address::is_localhost(bare(name)) => {
                self.names(name) || self.permits(Ipv4Addr::LOCALHOST.into()) || self.permits(Ipv6Addr::LOCALHOST.into())
            }
            Some(Host::Domain(_)) => true,
            None => false,
        };
        if is_permitted { Ok(()) } else { Err(Refused(url.host_str().unwrap_or_default().to_owned())) }
    }

    fn permits(&self, address: IpAddr) -> bool {
        address::is_public(address) || self.ranges.iter().any(|range| range.contains(&address.to_canonical()))
    }

    fn names(&self, name: &str) -> bool {
        self.names.iter().any(|allowed| allowed == bare(name))
    }
}

fn bare(name: &str) -> &str {
    name.trim_end_matches('.')
}

/// Names the host as it was written. What it resolved to would tell a user about the operator's network.
#[derive(Debug)]
pub struct Refused(String);

impl fmt::Display for Refused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} is not a public address", self.0)
    }
}

impl std::error::Error for Refused {}

struct Resolver(Arc<Allowed>);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let allowed = self.0.clone();
        Box::pin(async move {
            let name = name.as_str();
            let found = tokio::net::lookup_host((name, 0)).await?;
            let permitted: Vec<_> = found.filter(|found| allowed.names(name) || allowed.permits(found.ip())).collect();
            if permitted.is_empty() {
                return Err(Refused(name.to_owned()).into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use rowcall_testkit::outside::{Response, Server};

    use super::*;

    /// `check` would refuse this name before the resolver saw it, so the test goes straight to the client.
    #[tokio::test]
    async fn a_name_that_resolves_to_a_private_address_is_never_connected_to() {
        let server = Server::start(|_| Response::text(200, "inside"));
        let url = format!("http://localhost:{}/", server.port());
        let error = Reach::public(&[]).unwrap().client().unwrap().get(&url).send().await.unwrap_err();
        assert!(crate::http::causes(&error).any(|cause| cause.is::<Refused>()), "{error:?}");
        assert_eq!(server.count(), 0);

        let reach = Reach::public(&["127.0.0.1".into()]).unwrap();
        assert_eq!(reach.client().unwrap().get(&url).send().await.unwrap().status(), 200);
    }
}
