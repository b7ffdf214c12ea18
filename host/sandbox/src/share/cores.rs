//! Shares the cores between groups of calls, so that a wide group cannot starve a narrow one.
//!
//! A guest that computes for long does so in turns, and needs a core for each. A free core goes to
//! the group that has the fewest; among equals, to the one that was served longest ago.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::sync::oneshot;

#[derive(Default)]
pub(crate) struct Cores(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    cores: usize,
    in_use: usize,
    next_turn: u64,
    /// Those that have a core or wait for one. The last one was served last.
    groups: VecDeque<Group>,
}

struct Group {
    id: u64,
    in_use: usize,
    waiting: VecDeque<(u64, oneshot::Sender<()>)>,
}

/// A place in the queue, and then a core. Dropping it gives up either.
pub(crate) struct Turn<'a> {
    cores: &'a Cores,
    group: u64,
    id: u64,
    granted: oneshot::Receiver<()>,
}

impl Cores {
    /// Queues for one of so many `cores`.
    pub fn request(&self, group: u64, cores: usize) -> Turn<'_> {
        let (sender, granted) = oneshot::channel();
        let queue = &mut *self.0.lock();
        let id = queue.next_turn;
        queue.next_turn += 1;
        queue.cores = cores;
        match queue.groups.iter_mut().find(|known| known.id == group) {
            Some(known) => known.waiting.push_back((id, sender)),
            None => queue.groups.push_back(Group {
                id: group,
                in_use: 0,
                waiting: [(id, sender)].into(),
            }),
        }
        queue.grant_free_cores();
        Turn { cores: self, group, id, granted }
    }
}

impl Queue {
    fn grant_free_cores(&mut self) {
        while self.in_use < self.cores
            && let Some(mut group) = self.take_next_group()
        {
            if let Some((_, sender)) = group.waiting.pop_front() {
                _ = sender.send(());
                group.in_use += 1;
                self.in_use += 1;
            }
            self.groups.push_back(group);
        }
    }

    fn take_next_group(&mut self) -> Option<Group> {
        let waiting = self.groups.iter().enumerate().filter(|(_, group)| !group.waiting.is_empty());
        let (at, _) = waiting.min_by_key(|(_, group)| group.in_use)?;
        self.groups.remove(at)
    }
}

impl Turn<'_> {
    pub async fn granted(&mut self) {
        _ = (&mut self.granted).await;
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let queue = &mut *self.cores.0.lock();
        if let Some(group) = queue.groups.iter_mut().find(|group| group.id == self.group) {
            match group.waiting.iter().position(|(id, _)| *id == self.id) {
                Some(at) => _ = group.waiting.remove(at),
                None => {
                    group.in_use -= 1;
                    queue.in_use -= 1;
                }
            }
        }
        queue.groups.retain(|group| group.in_use > 0 || !group.waiting.is_empty());
        queue.grant_free_cores();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 100 turns go to a group of one call, beside a group of 50.
    fn turns_of_the_narrow_group(count: usize) -> usize {
        let cores = Cores::default();
        let groups = [0; 50].into_iter().chain([1]);
        let mut waiting: Vec<_> = groups.map(|group| cores.request(group, count)).collect();
        let mut running = VecDeque::new();
        let mut narrow = 0;
        for _ in 0..100 {
            running.extend(waiting.extract_if(.., |turn| turn.granted.try_recv().is_ok()));
            assert_eq!(running.len(), count);
            let ended = running.pop_front().unwrap();
            narrow += usize::from(ended.group == 1);
            waiting.push(cores.request(ended.group, count));
        }
        narrow
    }

    #[test]
    fn a_narrow_group_gets_as_many_turns_as_a_wide_one() {
        for count in [1, 2] {
            assert!((49..=50).contains(&turns_of_the_narrow_group(count)), "{count} cores");
        }
    }

    #[test]
    fn a_call_that_leaves_the_queue_keeps_no_core() {
        let cores = Cores::default();
        let [first, second, mut third] = [1, 2, 3].map(|group| cores.request(group, 1));
        drop(second);
        assert!(third.granted.try_recv().is_err());
        drop(first);
        assert!(third.granted.try_recv().is_ok());
    }
}
