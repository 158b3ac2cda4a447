//! Networks whose USDC contract is known. Decimals are not transmitted, so nothing else is priced.

pub(super) struct Network {
    /// CAIP-2.
    pub id: &'static str,
    /// As x402 version 1 calls it.
    name: &'static str,
    usdc: &'static str,
    pub testnet: bool,
}

const fn network(id: &'static str, name: &'static str, usdc: &'static str, testnet: bool) -> Network {
    Network { id, name, usdc, testnet }
}

const NETWORKS: [Network; 8] = [
    network("eip155:1", "ethereum", "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", false),
    network("eip155:137", "polygon", "0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359", false),
    network("eip155:8453", "base", "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", false),
    network("eip155:42161", "arbitrum", "0xaf88d065e77c8cC2239327C5EDb3A432268e5831", false),
    network("eip155:43114", "avalanche", "0xB97EF9Ef8734C71904D8002F8b6Bc66Dd9c48a6E", false),
    network("eip155:84532", "base-sepolia", "0x036CbD53842c5426634e7929541eC2318f3dCF7e", true),
    network("solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", "solana", "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", false),
    network(
        "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1",
        "solana-devnet",
        "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU",
        true,
    ),
];

impl Network {
    pub fn named(name: &str) -> Option<&'static Self> {
        NETWORKS.iter().find(|network| network.id == name || network.name.eq_ignore_ascii_case(name))
    }

    pub fn dollars(&self, asset: &str, amount: &str) -> Option<f64> {
        const UNITS_PER_DOLLAR: f64 = 1e6;
        // Hexadecimal addresses ignore case; base58 ones do not.
        let is_usdc =
            if self.usdc.starts_with("0x") { asset.eq_ignore_ascii_case(self.usdc) } else { asset == self.usdc };
        amount.parse::<u128>().ok().filter(|_| is_usdc).map(|units| units as f64 / UNITS_PER_DOLLAR)
    }
}
