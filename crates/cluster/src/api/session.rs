//! One signed-in HTTP client. Every request to a real server goes through [`Session::fetch`].

use std::cell::{Cell, RefCell};
use std::time::Duration;

use jiff::Timestamp;
use kube::config::ExecConfig;
use kube::core::Status;
use serde::de::DeserializeOwned;

use super::error::Error;
use super::request::Request;
use super::{plugin, refusal};

pub(super) struct Session {
    config: kube::Config,
    plugin: Option<ExecConfig>,
    /// The client, and when its credentials expire. It is `None` while new ones are needed.
    signed_in: RefCell<Option<(kube::Client, Option<Timestamp>)>>,
    /// Whether the server has accepted the present credentials.
    were_accepted: Cell<bool>,
}

impl Session {
    pub fn new(mut config: kube::Config) -> Self {
        let plugin = config.auth_info.exec.take();
        Self { config, plugin, signed_in: RefCell::default(), were_accepted: Cell::default() }
    }

    /// It needs to run within the runtime.
    pub fn client(&self) -> Result<kube::Client, Error> {
        if let Some((client, expiry)) = &*self.signed_in.borrow()
            && expiry.is_none_or(|expiry| Timestamp::now() < expiry)
        {
            return Ok(client.clone());
        }
        let mut config = self.config.clone();
        let expiry = self.plugin.as_ref().map(|exec| plugin::sign_in(exec, &mut config.auth_info));
        let expiry = expiry.transpose().map_err(Error::NoCredentials)?.flatten();
        let client = kube::Client::try_from(config).map_err(refusal::of_transport)?;
        self.signed_in.replace(Some((client.clone(), expiry)));
        Ok(client)
    }

    /// `request` is what `http` stands for, unless that is a request of discovery.
    pub async fn fetch<T: DeserializeOwned>(
        &self,
        http: http::Request<Vec<u8>>,
        request: Option<&Request>,
    ) -> Result<T, Error> {
        let answer = self.client()?.send(http.map(Into::into)).await.map_err(refusal::of_transport)?;
        let (head, body) = answer.into_parts();
        let body = body.collect_bytes().await.map_err(refusal::of_transport)?;
        if head.status != http::StatusCode::UNAUTHORIZED {
            self.were_accepted.set(true);
        }
        if head.status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| Error::Unexpected("it is not JSON".to_owned()));
        }
        let text = || Status::failure(String::from_utf8_lossy(&body).trim(), "");
        let status = serde_json::from_slice::<Status>(&body).unwrap_or_else(|_| text()).with_code(head.status.as_u16());
        let seconds = head.headers.get(http::header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Err(refusal::of_status(&status, request, seconds.map(Duration::from_secs)))
    }

    /// After a refusal of credentials that had worked, has the plugin give new ones. It returns whether there will be any.
    pub fn renew(&self) -> bool {
        let renews = self.plugin.is_some() && self.were_accepted.replace(false);
        if renews {
            self.signed_in.take();
        }
        renews
    }
}
