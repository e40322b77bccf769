//! The contract for Extism, which loads no components. Each function, exported or imported, takes
//! the JSON array of its arguments and gives JSON.

pub mod bytes;
pub mod imports;

use extism_pdk::Memory;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(target_env = "p2")]
compile_error!("an Extism plug-in is no component; build it with --target wasm32-unknown-unknown");

/// Runs one hook on the call's input. Its error becomes the plug-in's.
pub fn answer<A: DeserializeOwned, T: Serialize>(hook: impl FnOnce(A) -> Result<T, String>) -> i32 {
    let reply = serde_json::from_slice(&extism_pdk::input_bytes())
        .map_err(|error| format!("the input is not the array of this hook's arguments: {error}"))
        .and_then(hook);
    match reply {
        Ok(value) => {
            json_block(&value).set_output();
            0
        }
        Err(cause) => {
            let block = Memory::from_bytes(cause).expect("bytes need no encoding");
            // SAFETY: the offset is that of a block which the host just allocated.
            unsafe { extism_pdk::extism::error_set(block.offset()) };
            1
        }
    }
}

fn json_block(value: &impl Serialize) -> Memory {
    Memory::new(&extism_pdk::Json(value)).expect("the contract's types are JSON")
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_plugin {
    ($policy:ident with_types_in $($_path:tt)*) => {
        $crate::export_plugin! { $policy:
            describe(settings)
            before_agent_start(cx, prompt)
            on_tool_call(cx, call)
            on_tool_result(cx, event)
            on_mc_ready(cx, event)
            on_agent_stop(cx, last_message)
            on_session(cx, moment)
            on_answer(cx, id, answer as Fallible)
            check_files(cx, files)
            check_set(cx, files)
            run_command(cx, name, arguments)
        }
    };
    ($policy:ident: $($hook:ident($($argument:ident $(as $form:ident)?),*))*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $hook() -> i32 {
            use $crate::__private::exports::harness::policy::hooks::Guest;
            $crate::__private::answer(|($($argument,)*)| {
                $($(let $argument = $crate::__private::$form::result($argument);)?)*
                <$policy as Guest>::$hook($($argument),*)
            })
        }
    )*};
}

/// The contract's `result`.
#[derive(serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fallible<T, E> {
    Ok(T),
    Err(E),
}

impl<T, E> Fallible<T, E> {
    pub fn result(self) -> Result<T, E> {
        match self {
            Self::Ok(value) => Ok(value),
            Self::Err(error) => Err(error),
        }
    }
}
