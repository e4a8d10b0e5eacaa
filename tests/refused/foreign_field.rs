#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Host {
    address: std::net::Ipv4Addr,
}

fn main() {}
