//! Telling whether a shard or a checkpoint comes from the same run.
//!
//! A shard holds the results of a share of a study's fits, and a checkpoint those finished so far.

use sha2::{Digest, Sha256};

use super::Cohort;

/// The bytes of the digest that are kept.
const LENGTH: usize = 16;

impl Cohort {
    /// A digest of everything that a run on this cohort with these settings depends on.
    pub fn fingerprint(&self, settings: &str) -> String {
        let version = env!("CARGO_PKG_VERSION");
        let mut digest = Sha256::new();
        digest.update(format!("{version} {settings} {:?} {:?}", self.roles, self.atlas));
        for scan in &self.scans {
            digest.update(format!("{:?}", (&scan.id, &scan.person, &scan.cells)));
            digest.update(bytemuck::cast_slice::<f32, u8>(&scan.data.edges));
            if let Some(signal) = &scan.data.signal {
                digest.update(bytemuck::cast_slice::<f32, u8>(&signal.regional));
            }
        }
        digest.finalize()[..LENGTH].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
