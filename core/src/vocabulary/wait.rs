use std::fmt::{self, Display};

/// Why a process cannot run work yet. As text, it also says what would end the wait.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait<A> {
    /// It is a seed, and not all the seeds' names have resolved.
    SeedNames,
    /// It is a seed and has found no cluster. These seeds have not agreed to found one.
    Seeds(Vec<A>),
    /// All the seeds have agreed, and the lowest is about to found a cluster.
    Founding(A),
    /// It may not found a cluster, and has found none.
    Cluster,
    /// It has found a cluster, whose leader at this address has not admitted it.
    Admission(A),
    /// It is a member, and no quorum confirms its lease.
    Quorum {
        /// The seeds that do not answer, or `None` if the seeds cannot found a successor to this cluster.
        silent_seeds: Option<Vec<A>>,
    },
    /// All the work is placed, and starts once any earlier owner's lease has run out.
    OldLeases,
}

impl<A> Wait<A> {
    /// The name used in JSON output and metrics.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SeedNames => "seed-names",
            Self::Seeds(_) => "seeds",
            Self::Founding(_) => "founding",
            Self::Cluster => "cluster",
            Self::Admission(_) => "admission",
            Self::Quorum { .. } => "quorum",
            Self::OldLeases => "old-leases",
        }
    }
}

impl<A: Display> Display for Wait<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |seeds: &[A]| seeds.iter().map(A::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::SeedNames => f.write_str("no cluster answers, and none is founded until every seed's name resolves"),
            Self::Seeds(seeds) => write!(
                f,
                "no cluster answers, and none is founded until every seed runs, is not join-only and finds its own \
                 address among its seeds; still missing: {}",
                list(seeds)
            ),
            Self::Founding(seed) => write!(f, "all the seeds agree, and {seed} is about to found a cluster"),
            Self::Cluster => f.write_str(
                "no cluster answers, and this node founds none, since it is join-only or not among its seeds; \
                 it joins once a seed is a member",
            ),
            Self::Admission(leader) => write!(f, "it joins once the leader {leader} answers and has a quorum"),
            Self::Quorum { silent_seeds: None } => {
                f.write_str("there is no quorum; work resumes when the missing members return, or after `recover`")
            }
            Self::Quorum { silent_seeds: Some(seeds) } if seeds.is_empty() => {
                f.write_str("there is no quorum; unless it returns, the seeds are about to found a successor")
            }
            Self::Quorum { silent_seeds: Some(seeds) } => write!(
                f,
                "there is no quorum; work resumes when the missing members return, or when every seed runs; \
                 still missing: {}",
                list(seeds)
            ),
            Self::OldLeases => f.write_str("work starts once any earlier owner's lease has run out"),
        }
    }
}
