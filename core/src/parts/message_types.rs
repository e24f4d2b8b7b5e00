/// Names a design's messages: `message_types! { message: &Body<A>; Body::Ping(_) => "ping", … }` declares the list `ALL`
/// and the function `of`. Put the commonest first, since the simulator searches the list.
macro_rules! message_types {
    ($message:ident: $type:ty; $($pattern:pat $(if $guard:expr)? => $name:literal,)+) => {
        pub(crate) const ALL: &[&str] = &[$($name),+];

        #[inline]
        pub(crate) fn of<A>($message: $type) -> &'static str {
            match $message { $($pattern $(if $guard)? => $name,)+ }
        }
    };
}
pub(crate) use message_types;
