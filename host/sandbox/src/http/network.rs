//! Decides whether a request may be sent, and hands it to the network or the stub.

use std::sync::Arc;

use http::{HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, Full, Limited};
use planhost_plan::Effect;
use planhost_plan::call::mib;
use planhost_plan::text::shorten;
use wasmtime::component::ResourceTable;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

use super::send::{self, Driver, MAX_BUFFER};
use crate::call::CallState;
use crate::context::HttpStub;
use crate::grants::{AllowedAddresses, Origin};

/// With these, many servers take a GET for another method.
const METHOD_OVERRIDES: [&str; 3] =
    ["x-http-method-override", "x-http-method", "x-method-override"];

pub(crate) struct Network {
    ctx: WasiHttpCtx,
    filter: RequestFilter,
}

struct RequestFilter(Arc<CallState>);

impl Network {
    pub fn new(call: Arc<CallState>) -> Self {
        let mut ctx = WasiHttpCtx::new();
        ctx.set_field_size_limit(MAX_BUFFER);
        Self { ctx, filter: RequestFilter(call) }
    }

    pub fn view<'a>(&'a mut self, table: &'a mut ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { ctx: &mut self.ctx, hooks: &mut self.filter, table }
    }
}

impl WasiHttpHooks for RequestFilter {
    fn send_request(
        &mut self,
        mut request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Driver,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Driver), Error>> + Send> {
        let call = self.0.clone();
        let admitted = admit(&call, &mut request);
        Box::new(async move {
            let (origin, allowed) = admitted?;
            match &call.access.http_stub {
                Some(stub) => Ok((
                    send_to_stub(stub, &call, request).await?,
                    Box::new(async { Ok(()) }) as Driver,
                )),
                None => {
                    send::send(&call, &origin, &allowed, request, options.unwrap_or_default()).await
                }
            }
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        MAX_BUFFER
    }
}

/// Checks a request against the effect and the grants, and adds the operator's headers for its origin.
fn admit(
    call: &CallState,
    request: &mut Request<WasiBody>,
) -> Result<(Origin, AllowedAddresses), Error> {
    let (uri, access) = (request.uri(), &call.access);
    let text = uri
        .scheme()
        .zip(uri.authority())
        .map(|(scheme, authority)| format!("{scheme}://{authority}"));
    let origin =
        text.and_then(|text| text.parse::<Origin>().ok()).filter(|origin| !origin.wildcard);
    let origin = origin.ok_or(Error::HttpRequestUriInvalid)?;
    let deny = |reason| {
        call.refuse(reason);
        Error::HttpRequestDenied
    };

    let method = request.method();
    let overridden = METHOD_OVERRIDES.iter().any(|name| request.headers().contains_key(*name));
    let reads = matches!(*method, Method::GET | Method::HEAD) && !overridden;
    let (verb, shown) = (shorten(method.as_str(), 32), shorten(&origin.to_string(), 512));
    let needed = if reads { Effect::Read } else { Effect::Write };
    if let Some(reason) = call.effect_violation(needed, format_args!("send this {verb} to {shown}"))
    {
        return Err(deny(reason));
    }
    // TRACE would echo the operator's headers to the guest, and CONNECT opens a tunnel.
    if ["TRACE", "TRACK", "CONNECT"].iter().any(|name| name.eq_ignore_ascii_case(method.as_str())) {
        return Err(deny(format!("no grant allows the method {verb}")));
    }
    let asked = access.requests_origin(&origin);
    let Some(allowed) =
        AllowedAddresses::of(&origin, access.origins.iter().map(|grant| &grant.origin))
            .filter(|_| asked)
    else {
        return Err(deny(format!(
            "{shown} is not granted; {}",
            access.how_to_allow(asked, "http", &shown)
        )));
    };
    call.allow();

    let headers = request.headers_mut();
    let host =
        HeaderValue::try_from(origin.authority()).map_err(|_| Error::HttpRequestUriInvalid)?;
    let granted = access.origins.iter().filter(|grant| grant.origin.covers(&origin));
    for (name, value) in
        granted.filter_map(|grant| grant.header.clone()).chain([(header::HOST, host)])
    {
        headers.try_insert(name, value).map_err(|_| Error::HttpRequestHeaderSectionSize(None))?;
    }
    Ok((origin, allowed))
}

async fn send_to_stub(
    stub: &HttpStub,
    call: &CallState,
    request: Request<WasiBody>,
) -> Result<Response<WasiBody>, Error> {
    let (head, body) = request.into_parts();
    let body =
        Limited::new(body, usize::try_from(mib(call.limits.output_mb)).unwrap_or(usize::MAX));
    let body = body.collect().await.map_err(|_| Error::HttpRequestBodySize(None))?.to_bytes();
    let response = stub(Request::from_parts(head, body.into()))
        .map_err(|why| Error::InternalError(Some(why)))?;
    Ok(response.map(|body| Full::from(body).map_err(Error::from).boxed_unsync()))
}
