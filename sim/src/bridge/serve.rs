//! The program's end, for a protocol in Rust.

use std::any::Any;
use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, BufRead, Write};
use std::panic::{self, AssertUnwindSafe};

use quorate_core::settings::{Configure, normalize_name};
use quorate_core::{ConfigError, Effect, Effects, Protocol, Wire, consensus, lww, seen_set, vector_clock};
use serde::Serialize;

use super::lines::{Configured, EffectLine, Hello, Numbered, Request, SendLine, SettingLine, SettingType, Stepped};
use super::lines::{VERSION, Values, Watching};
use crate::excerpt::contents;
use crate::scenario::Settings;
use crate::{Design, Node, SettingInfo, design};

type Fault = Box<dyn Error + Send + Sync>;
type Serve = fn(&Design, &mut dyn BufRead, &mut dyn Write) -> io::Result<()>;

/// Serves a Rust protocol through the bridge. A run gives the same digest as in process.
///
/// ```no_run
/// # type MyProtocol = quorate_core::lww::Lww<quorate_sim::Node>;
/// use std::io::{stdin, stdout};
/// use quorate_sim::bridge::Server;
///
/// Server::of::<MyProtocol>("mine", "Our own protocol.").serve(stdin().lock(), stdout().lock())?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Server {
    design: Design,
    serve: Serve,
}

impl Server {
    /// The protocol `P`. Its messages cross the bridge in their [`Wire`] encoding, as hexadecimal strings.
    pub fn of<P>(name: &str, about: &str) -> Self
    where
        P: Protocol<Address = Node, Config: Configure, Message: Wire> + 'static,
    {
        Self { design: Design::of::<P>(&normalize_name(name), about), serve: serve::<P> }
    }

    /// The built-in design called `name`.
    pub fn builtin(name: &str) -> Option<Self> {
        let design = Design::builtin(name)?;
        let serve = match design.name() {
            "lww" => serve::<lww::Lww<Node>>,
            "seen-set" => serve::<seen_set::SeenSet<Node>>,
            "vector-clock" => serve::<vector_clock::VectorClock<Node>>,
            "consensus" => serve::<consensus::Consensus<Node>>,
            _ => return None,
        };
        Some(Self { design, serve })
    }

    /// Answers each line of `input` until it ends. A line that is no request is an [`io::ErrorKind::InvalidData`].
    pub fn serve(&self, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
        (self.serve)(&self.design, &mut input, &mut output)
    }
}

fn serve<P>(design: &Design, input: &mut dyn BufRead, output: &mut dyn Write) -> io::Result<()>
where
    P: Protocol<Address = Node, Config: Configure, Message: Wire>,
{
    let mut host = Host::<P> { design, processes: BTreeMap::new(), watching: Watching::default() };
    for (number, line) in (1u64..).zip(input.split(b'\n')) {
        let invalid = |fault| io::Error::new(io::ErrorKind::InvalidData, format!("line {number}: {fault}"));
        output.write_all(&host.answer(&line?).map_err(invalid)?)?;
        output.flush()?;
    }
    Ok(())
}

/// All the processes of a run.
struct Host<'a, P> {
    design: &'a Design,
    processes: BTreeMap<Node, P>,
    watching: Watching,
}

impl<P: Protocol<Address = Node, Config: Configure, Message: Wire>> Host<'_, P> {
    fn answer(&mut self, line: &[u8]) -> Result<Vec<u8>, Fault> {
        let Numbered { id, content } = serde_json::from_slice(line)?;
        match content {
            Request::Hello { .. } => to_line(&self.hello(id)),
            Request::Configure { settings } => {
                to_line(&Configured::new(id, self.config(&settings).map(|config| P::capabilities(&config))))
            }
            request => match panic::catch_unwind(AssertUnwindSafe(|| self.step(id, request))) {
                Ok(stepped) => to_line(&stepped?),
                Err(payload) => to_line(&panicked::<()>(id, payload)),
            },
        }
    }

    fn hello(&self, id: u64) -> Hello {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        let setting = |SettingInfo { name, about, default, choices }| SettingLine {
            name: name.to_owned(),
            r#type: SettingType::Text,
            default,
            about: about.to_owned(),
            choices: owned(choices),
        };
        Hello {
            id,
            version: VERSION,
            name: self.design.name().to_owned(),
            about: self.design.about().to_owned(),
            settings: self.design.settings().into_iter().map(setting).collect(),
            marks: owned(self.design.marks()),
            message_types: owned(self.design.message_types()),
            events: owned(self.design.events()),
            invariants: Vec::new(),
        }
    }

    /// Sets only what differs from the defaults, as a run in process does.
    fn config(&self, values: &Values) -> Result<P::Config, ConfigError> {
        let changed = self.design.settings().into_iter().filter_map(|SettingInfo { name, default, .. }| {
            let text = values.get(name)?.as_str().filter(|text| *text != default)?;
            Some((name.to_owned(), text.to_owned()))
        });
        design::configure(&changed.collect::<Settings>())
    }

    fn step(&mut self, id: u64, request: Request<String>) -> Result<Stepped<EffectLine<String>>, Fault> {
        match &request {
            &Request::Reset(watching) => (self.processes, self.watching) = (BTreeMap::new(), watching),
            Request::Start(line) => {
                let process = P::new(self.config(&line.settings)?, line.to_start()?, line.at.now())?;
                self.processes.insert(line.at.node, process);
            }
            _ => {}
        }
        let decode = |body: String| Ok::<_, Fault>(P::Message::decode(&hex::decode(body)?)?);
        let Some((at, input)) = request.into_input(decode)? else { return Ok(Stepped::empty(id)) };
        let process = self.processes.get_mut(&at.node).ok_or_else(|| format!("{} has not started", at.node))?;
        let mut effects = Effects::default().with_logs(self.watching.logs);
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| process.step(at.now(), input, &mut effects))) {
            let last_words = effects.drain().filter_map(|effect| match effect {
                Effect::Log(text) => Some(EffectLine::Log { text }),
                _ => None,
            });
            return Ok(Stepped { effects: last_words.collect(), ..panicked(id, payload) });
        }
        let send = |to, message: P::Message| {
            let mut bytes = Vec::new();
            message.encode(&mut bytes);
            let mut line =
                SendLine::new(to, P::kind(&message), P::message_type(&message), hex::encode(bytes), P::size(&message));
            line.contents = self.watching.contents.map(|most| contents::<P>(&message, most.get()));
            line
        };
        let effects = effects.drain().map(|effect| EffectLine::of(effect, send)).collect::<Option<_>>();
        let effects = effects.ok_or("the protocol had an effect that the bridge cannot carry")?;
        Ok(Stepped { effects, next_tick_us: process.next_tick().map(Into::into), ..Stepped::empty(id) })
    }
}

fn panicked<E>(id: u64, payload: Box<dyn Any + Send>) -> Stepped<E> {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let message = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message");
    Stepped { panic: Some(message.to_owned()), ..Stepped::empty(id) }
}

fn to_line(answer: &impl Serialize) -> Result<Vec<u8>, Fault> {
    let mut line = serde_json::to_vec(answer)?;
    line.push(b'\n');
    Ok(line)
}
