/// Declares a design's rare paths as constants, and as the list `ALL`, which also gets those that follow `also`.
macro_rules! marks {
    ($($name:ident = $text:literal,)+ $(; also $($shared:ident),+)?) => {
        $(pub(super) const $name: &str = $text;)+
        pub(super) const ALL: &[&str] = &[$($name,)+ $($($shared),+)?];
    };
}
pub(crate) use marks;
