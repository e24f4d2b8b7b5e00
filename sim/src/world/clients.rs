//! The protocol's own commands, and their answers.

use quorate_core::{Command, Data, Input, Protocol};

use super::World;
use crate::{Fact, Node, Process};

/// The name and data of each command so far. Their ids count from 1.
pub(super) type Commands = Vec<(String, Data)>;

impl<P: Protocol<Address = Node>> World<P> {
    pub(super) fn command(&mut self, node: Node, name: String, data: Data) {
        let Some(by) = self.running(node).map(|process| process.id) else { return };
        self.commands.push((name.clone(), data.clone()));
        let id = self.commands.len() as u64;
        self.recorder.record(self.now, Fact::Command { by, id, name: name.clone(), data: data.clone() });
        self.recorder.end_step();
        self.offer(node, Input::Command(Command::Own { id, name, data }));
    }

    pub(super) fn answer(&mut self, by: Process, id: u64, data: Data) {
        let place = usize::try_from(id).ok().and_then(|id| id.checked_sub(1));
        match place.and_then(|place| self.commands.get(place)).cloned() {
            Some((name, asked)) => self.recorder.record(self.now, Fact::Answer { by, id, name, asked, data }),
            None => self.give_up(format!("{} answered the command {id}, which nobody was given", by.address)),
        }
    }
}
