//! Where telemetry goes: to OTLP as the standard variables say, and to Prometheus if somebody serves it.

use std::{env, error::Error, time::Duration};

use opentelemetry::{KeyValue, global};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithTonicConfig};
use opentelemetry_sdk::{Resource, metrics::SdkMeterProvider, trace::SdkTracerProvider};
use prometheus::{Registry, TextEncoder};
use tonic::transport::ClientTlsConfig;

/// What a receiver that is away may add to a command's time.
const LAST_EXPORT: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Exporters {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
    registry: Registry,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// That of a signal, if it goes over gRPC. Left to itself, that exporter trusts no authority.
fn grpc_tls(signal: &str) -> Option<ClientTlsConfig> {
    let protocol =
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_PROTOCOL")).or(variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
    (protocol? == "grpc").then(|| ClientTlsConfig::new().with_native_roots())
}

/// The standard would send to localhost unasked.
fn wants_otlp(signal: &str) -> bool {
    let name = format!("OTEL_{signal}_EXPORTER");
    let endpoint =
        || variable("OTEL_EXPORTER_OTLP_ENDPOINT").or(variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")));
    match variable(&name).as_deref() {
        _ if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) => false,
        None => endpoint().is_some(),
        Some(kinds) => kinds.split(',').any(|kind| kind.trim() == "otlp"),
    }
}

impl Exporters {
    /// Before anything is measured. `service` is the name that holds unless the variables give one.
    pub fn start(service: &'static str, has_prometheus: bool) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let (has_traces, has_metrics, mut exporters) = (wants_otlp("TRACES"), wants_otlp("METRICS"), Self::default());
        let resource = resource(service);
        if has_traces {
            let exporter = match grpc_tls("TRACES") {
                Some(tls) => SpanExporter::builder().with_tonic().with_tls_config(tls).build()?,
                None => SpanExporter::builder().build()?,
            };
            let provider = SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(exporter);
            global::set_tracer_provider(exporters.traces.insert(provider.build()).clone());
        }
        let mut provider = SdkMeterProvider::builder().with_resource(resource);
        if has_metrics {
            provider = provider.with_periodic_exporter(match grpc_tls("METRICS") {
                Some(tls) => MetricExporter::builder().with_tonic().with_tls_config(tls).build()?,
                None => MetricExporter::builder().build()?,
            });
        }
        if has_prometheus {
            let reader = opentelemetry_prometheus::exporter().with_registry(exporters.registry.clone());
            provider = provider.with_reader(reader.scope_info_enabled(false).build()?);
        }
        if has_metrics || has_prometheus {
            global::set_meter_provider(exporters.metrics.insert(provider.build()).clone());
        }
        Ok(exporters)
    }

    /// In Prometheus's text format.
    pub fn scrape(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }

    /// Sends what is left. Blocks its thread.
    pub fn finish(&self) {
        let (exporters, (done, is_done)) = (self.clone(), std::sync::mpsc::channel());
        if self.traces.is_some() || self.metrics.is_some() {
            // The metrics' own shutdown ignores its timeout.
            std::thread::spawn(move || {
                exporters.traces.inspect(|provider| drop(provider.shutdown()));
                exporters.metrics.inspect(|provider| drop(provider.shutdown()));
                done.send(()).ok();
            });
            is_done.recv_timeout(LAST_EXPORT).ok();
        }
    }
}

/// Without an id of their own, two processes' metrics would overwrite each other.
fn resource(service: &'static str) -> Resource {
    let given = Resource::builder().build();
    let given = given.iter().filter(|(_, value)| !value.as_str().starts_with("unknown_service"));
    Resource::builder_empty()
        .with_service_name(service)
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_attribute(KeyValue::new("service.instance.id", format!("{:016x}", rand::random::<u64>())))
        .with_attributes(given.map(|(key, value)| KeyValue::new(key.clone(), value.clone())))
        .build()
}
