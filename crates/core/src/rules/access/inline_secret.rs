use crate::resolve::Fleet;
use crate::rules::{Report, rule, sites};

rule! {
    /// The fleet holds credentials: in `secrets`, or in a proxy's URL. That is safe only if the file is decrypted or
    /// substituted on its way here, and the output is not committed.
    ///
    /// ```yaml
    /// secrets:
    ///   github-app: {stringData: {github_token: "${TOKEN}"}}
    /// ```
    "inline-secret", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for (name, secret) in fleet.written().secrets().entries() {
        let help =
            "create the Secret some other way and keep only its name here, or write `checks: {inline-secret: ignore}`";
        report.at(&secret.origin, format!("the credentials of `{name}` are written in the fleet"), help);
    }
    for url in fleet
        .runners
        .iter()
        .flat_map(|runner| sites::proxy_servers(runner))
        .map(|server| &server["url"])
        .filter(|url| url.text().contains('@'))
    {
        report.at(
            &url.origin,
            "this URL holds credentials, which anyone who can read the set will see",
            "put them in a Secret, named by `credentialSecretRef`",
        );
    }
}
