//! The `OTEL_*` variables that decide whether spans are sent, and where. The SDK reads the others.

use opentelemetry::Key;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{BatchConfig, BatchConfigBuilder};
use reqwest::Url;

const DEFAULT_COLLECTOR: &str = "http://localhost:4318";
/// A `for_each` ends calls faster than the SDK's default of 2,048 allows for.
const QUEUED_SPANS: usize = 16_384;

/// Where spans go; `None` unless a variable asks for them. A message never quotes a URL, which may hold a key.
pub fn endpoint(variable: impl Fn(&str) -> Option<String>) -> Result<Option<Url>, String> {
    if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Ok(None);
    }
    let exporters = variable("OTEL_TRACES_EXPORTER").map(|names| names.to_lowercase());
    match exporters.as_deref() {
        Some("none") => return Ok(None),
        Some(names) if !names.split(',').any(|name| name.trim() == "otlp") => {
            return Err("OTEL_TRACES_EXPORTER must be `otlp` or `none`".into());
        }
        _ => {}
    }

    let named = |name: &'static str| Some((name, variable(name)?));
    let (name, url) = match named("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        Some(exact) => exact,
        None => {
            let name = "OTEL_EXPORTER_OTLP_ENDPOINT";
            let Some(base) = variable(name).or(exporters.map(|_| DEFAULT_COLLECTOR.into())) else {
                return Ok(None);
            };
            (name, format!("{}/v1/traces", base.trim_end_matches('/')))
        }
    };
    let protocol = named("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
        .or_else(|| named("OTEL_EXPORTER_OTLP_PROTOCOL"));
    if let Some((name, protocol)) = protocol
        && protocol.eq_ignore_ascii_case("grpc")
    {
        return Err(format!(
            "{name} must be `http/protobuf`, which collectors usually take on port 4318"
        ));
    }
    match Url::parse(&url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(format!("{name} must be a URL that starts with http:// or https://")),
    }
}

/// An empty variable counts as one that is not set.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

/// What the variables say of this process, whose default name is `planhost`.
pub fn resource() -> Resource {
    let detected = Resource::builder().build();
    match detected.get(&Key::from_static_str("service.name")) {
        Some(name) if !name.as_str().starts_with("unknown_service") => detected,
        _ => Resource::builder().with_service_name("planhost").build(),
    }
}

pub fn batches() -> BatchConfig {
    let batches = BatchConfigBuilder::default();
    match variable("OTEL_BSP_MAX_QUEUE_SIZE") {
        Some(_) => batches.build(),
        None => batches.with_max_queue_size(QUEUED_SPANS).build(),
    }
}

#[cfg(test)]
mod tests {
    const BASE: (&str, &str) = ("OTEL_EXPORTER_OTLP_ENDPOINT", "https://collector.example/otlp/");

    fn endpoint(variables: &[(&str, &str)]) -> Option<String> {
        let find = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.to_owned());
        super::endpoint(find).unwrap().map(String::from)
    }

    #[test]
    fn spans_go_only_where_a_variable_asks() {
        assert_eq!(endpoint(&[]), None);
        assert_eq!(endpoint(&[("OTEL_SERVICE_NAME", "agent")]), None);
        assert_eq!(endpoint(&[BASE, ("OTEL_SDK_DISABLED", "TRUE")]), None);
        assert_eq!(endpoint(&[BASE, ("OTEL_TRACES_EXPORTER", "none")]), None);
        assert_eq!(endpoint(&[BASE]).unwrap(), "https://collector.example/otlp/v1/traces");
        let exact = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "https://collector.example/spans");
        assert_eq!(endpoint(&[BASE, exact]).unwrap(), exact.1);
        assert_eq!(
            endpoint(&[("OTEL_TRACES_EXPORTER", "otlp")]).unwrap(),
            "http://localhost:4318/v1/traces"
        );
    }
}
