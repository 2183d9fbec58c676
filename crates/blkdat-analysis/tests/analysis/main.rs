//! The analyses, against generated chains and Bitcoin Core's answers.

mod verify;
