//! The user's login for a registry, from Docker's config file and credential helpers.

use docker_credential::{CredentialRetrievalError as Fault, DockerCredential};

/// It has no `Debug`, as it holds a secret.
pub(super) enum Login {
    Password {
        user: String,
        password: String,
    },
    /// An OAuth refresh token.
    IdentityToken(String),
    /// Why there is none. A public plugin can be fetched all the same.
    Missing(String),
}

impl Login {
    pub async fn find(name: &str) -> Self {
        let name = name.to_owned();
        match tokio::task::spawn_blocking(move || docker_credential::get_credential(&name)).await {
            Ok(Ok(DockerCredential::UsernamePassword(user, password))) => {
                Self::Password { user, password }
            }
            Ok(Ok(DockerCredential::IdentityToken(token))) => Self::IdentityToken(token),
            Ok(Err(fault)) => Self::Missing(explain(&fault)),
            Err(error) => Self::Missing(error.to_string()),
        }
    }

    /// What to say when `registry` refuses access.
    pub fn advice(&self, registry: &str) -> String {
        let command = format!("`docker login {registry}` or `oras login {registry}`");
        match self {
            Self::Missing(cause) => format!("{cause}; log in with {command}"),
            _ => {
                format!("your login was not accepted for this repository; renew it with {command}")
            }
        }
    }
}

/// What a helper printed is left out, as it may hold the secret.
fn explain(fault: &Fault) -> String {
    match fault {
        Fault::NoCredentialConfigured => "Docker's config.json has no login for it".into(),
        Fault::ConfigNotFound | Fault::ConfigReadError => {
            "Docker's config.json is missing or is not valid".into()
        }
        Fault::HelperFailure { helper, .. } => format!("`{helper}` gave no login for it"),
        Fault::HelperCommunicationError => {
            "the credential helper that Docker's config.json names cannot be started".into()
        }
        Fault::MalformedHelperResponse => "the credential helper's answer is not valid".into(),
        Fault::CredentialDecodingError | Fault::CredentialMismatchError => {
            "its login in Docker's config.json is not valid".into()
        }
    }
}
