//! Outgoing `wasi:http`. Each request meets the allow-list, and the host follows no redirect.

mod connect;

use std::sync::Arc;

use http::{HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, Full, Limited};
use planhost_plan::Effect;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use super::excerpt;
use super::grants::{Origin, Reach};
use super::instance::State;
use super::permit::Permit;
use planhost_plan::call::mib;

/// For each set of headers and each body's buffer, of which a guest may hold as many as `handles`.
const MAX_BUFFER: usize = 64 << 10;

/// With these, many servers take a GET for another method.
const METHOD_OVERRIDES: [&str; 3] =
    ["x-http-method-override", "x-http-method", "x-method-override"];

/// For the test harness: answers allowed requests in place of the network.
pub type HttpStub =
    Arc<dyn Fn(Request<Vec<u8>>) -> Result<Response<Vec<u8>>, String> + Send + Sync>;

/// Drives a connection while the response's body is read.
type Driver = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(super) struct Network {
    ctx: WasiHttpCtx,
    gate: Gate,
}

struct Gate(Arc<Permit>);

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let network = self.network.get_or_insert_with(|| {
            let mut ctx = WasiHttpCtx::new();
            ctx.set_field_size_limit(MAX_BUFFER);
            Box::new(Network { ctx, gate: Gate(self.permit.clone()) })
        });
        WasiHttpCtxView { ctx: &mut network.ctx, hooks: &mut network.gate, table: &mut self.table }
    }
}

impl WasiHttpHooks for Gate {
    fn send_request(
        &mut self,
        mut request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Driver,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Driver), Error>> + Send> {
        let permit = self.0.clone();
        let admitted = admit(&permit, &mut request);
        Box::new(async move {
            let (origin, reach) = admitted?;
            match &permit.access.http_stub {
                Some(stub) => Ok((
                    ask_stub(stub, &permit, request).await?,
                    Box::new(async { Ok(()) }) as Driver,
                )),
                None => {
                    connect::send(&permit, &origin, &reach, request, options.unwrap_or_default())
                        .await
                }
            }
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        MAX_BUFFER
    }
}

/// Checks a request against the effect and the grants, and adds the operator's headers for its origin.
fn admit(permit: &Permit, request: &mut Request<WasiBody>) -> Result<(Origin, Reach), Error> {
    let (uri, access) = (request.uri(), &permit.access);
    let text = uri
        .scheme()
        .zip(uri.authority())
        .map(|(scheme, authority)| format!("{scheme}://{authority}"));
    let origin =
        text.and_then(|text| text.parse::<Origin>().ok()).filter(|origin| !origin.wildcard);
    let origin = origin.ok_or(Error::HttpRequestUriInvalid)?;
    let deny = |reason| {
        permit.refuse(reason);
        Error::HttpRequestDenied
    };

    let method = request.method();
    let overridden = METHOD_OVERRIDES.iter().any(|name| request.headers().contains_key(*name));
    let reads = matches!(*method, Method::GET | Method::HEAD) && !overridden;
    let (verb, shown) = (excerpt(method.as_str(), 32), excerpt(&origin.to_string(), 512));
    let needed = if reads { Effect::Read } else { Effect::Write };
    if let Some(reason) = permit.beyond_effect(needed, format_args!("send this {verb} to {shown}"))
    {
        return Err(deny(reason));
    }
    // One would send the operator's headers back, and the other opens a tunnel.
    if ["TRACE", "TRACK", "CONNECT"].iter().any(|name| name.eq_ignore_ascii_case(method.as_str())) {
        return Err(deny(format!("no grant allows the method {verb}")));
    }
    let asked = access.asks_for_origin(&origin);
    let Some(reach) =
        Reach::of(&origin, access.origins.iter().map(|grant| &grant.origin)).filter(|_| asked)
    else {
        return Err(deny(format!(
            "{shown} is not granted; {}",
            access.remedy(asked, "http", &shown)
        )));
    };
    permit.allow();

    let headers = request.headers_mut();
    let host =
        HeaderValue::try_from(origin.authority()).map_err(|_| Error::HttpRequestUriInvalid)?;
    let granted = access.origins.iter().filter(|grant| grant.origin.covers(&origin));
    for (name, value) in
        granted.filter_map(|grant| grant.header.clone()).chain([(header::HOST, host)])
    {
        headers.try_insert(name, value).map_err(|_| Error::HttpRequestHeaderSectionSize(None))?;
    }
    Ok((origin, reach))
}

async fn ask_stub(
    stub: &HttpStub,
    permit: &Permit,
    request: Request<WasiBody>,
) -> Result<Response<WasiBody>, Error> {
    let (head, body) = request.into_parts();
    let body =
        Limited::new(body, usize::try_from(mib(permit.quotas.output_mb)).unwrap_or(usize::MAX));
    let body = body.collect().await.map_err(|_| Error::HttpRequestBodySize(None))?.to_bytes();
    let response = stub(Request::from_parts(head, body.into()))
        .map_err(|why| Error::InternalError(Some(why)))?;
    Ok(response.map(|body| Full::from(body).map_err(Error::from).boxed_unsync()))
}
