//! Talking to a node.

mod login;
pub(crate) mod replies;
mod rpc;

pub(crate) use login::Login;
pub(crate) use rpc::Rpc;
