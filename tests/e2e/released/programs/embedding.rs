//! The programs of `docs/embedding.md`. Here each `main` is a test, and uses the tests' cache.

mod check_then_run {
    use planhost::Host;

    use crate::support::cache_dir;

    #[tokio::test(flavor = "multi_thread")]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let host = Host::builder().standard_plugins().cache_dir(cache_dir()).build().await?;

        let reply = r#"Here is the plan:
            {"inputs": {"text": {"type": "string"}},
             "steps": [{"id": "count", "action": "text.stats", "args": {"text": "ref:$inputs.text"}}],
             "outputs": {"words": "ref:count.words"}}"#;
        let list = host.check(reply)?;
        let report = host.run(&list).input("text", "to be or not").await;
        assert_eq!(report.outputs["words"].as_i64(), Some(4));

        // A rejection displays as plain text that a model can repair from.
        let rejected = host.check(reply.replace("count.words", "count.word")).unwrap_err();
        assert!(rejected.to_string().contains("unknown-output"));
        Ok(())
    }
}

mod grants_for_a_plugin {
    use planhost::{Host, Limits, Plugin};

    #[expect(dead_code, reason = "the page does not run it either")]
    async fn host() -> Result<Host, planhost::Error> {
        let slug = Plugin::file("slug.wasm").allow_read("docs").setting("separator", "-");
        Host::builder().plugin(slug).limits(Limits::default().timeout_ms(5_000)).build().await
    }
}

mod native_actions_and_tasks {
    use planhost::{Action, Context, Failure, Host, Trigger};
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};
    use serde_json::json;

    #[derive(Deserialize, JsonSchema)]
    struct Order {
        /// Doc comments become descriptions.
        seats: u32,
    }

    #[derive(Serialize, JsonSchema)]
    struct Booking {
        reference: String,
    }

    async fn book(order: Order, context: Context) -> Result<Booking, Failure> {
        context.defer("cancel the booking", Trigger::OnFailure, async || Ok(()))?;
        Ok(Booking { reference: format!("B{}", order.seats) })
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn main() -> Result<(), planhost::Error> {
        let for_two = json!([{"action": "desk.book", "args": {"seats": 2}}]);
        let host = Host::builder()
            .action(Action::typed("desk.book", book).describe("Books seats"))
            .task("desk.book_for_two", &for_two)
            .build()
            .await?;

        let report = host.action("desk.book_for_two").run(json!({})).await;
        assert_eq!(report.outputs["reference"].as_str(), Some("B2"));
        Ok(())
    }
}

mod watching_a_run {
    use planhost::{Event, Host};

    use crate::support::cache_dir;

    #[tokio::test(flavor = "multi_thread")]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let host = Host::builder().standard_plugins().cache_dir(cache_dir()).build().await?;
        let list = host.check(r#"[{"id": "nap", "action": "core.sleep", "args": {"ms": 10}}]"#)?;

        let run = host.run(&list).start();
        let mut events = run.events();
        while let Some(event) = events.next().await {
            if let Event::StepFinished { step, report, .. } = event {
                println!("{}: {step} {}", run.id(), report.status);
            }
        }
        assert!(run.report().await.succeeded());
        Ok(())
    }
}

mod tenants_and_approval {
    use planhost::{Effect, Grants, Host, Limits};
    use serde_json::json;

    use crate::support::cache_dir;

    #[tokio::test(flavor = "multi_thread")]
    async fn main() -> Result<(), planhost::Error> {
        let host = Host::builder().standard_plugins().cache_dir(cache_dir()).build().await?;
        let tenant = host
            .scope()
            .only(["fs.*", "text.stats"])
            .grants(Grants::default().allow_write("."))
            .limits(Limits::default().concurrency(4))
            .approve(async |call| match call.action.effect {
                Effect::Write => Err(format!("{} is not approved", call.action.name)),
                _ => Ok(()),
            })
            .build()?;

        assert!(!tenant.action("http.get").exists());
        let report =
            tenant.action("fs.write_text").run(json!({"path": "a.txt", "text": "hi"})).await;
        assert_eq!(report.error.map(|error| error.code).as_deref(), Some("denied"));
        Ok(())
    }
}
