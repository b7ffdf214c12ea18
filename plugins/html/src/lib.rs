mod page;
mod text;

/// Reads HTML as a browser does, without running or fetching anything.
#[planhost_sdk::plugin(name = "html")]
mod plugin {
    use std::collections::BTreeMap;

    use planhost_sdk::{Outputs, Result, http};

    use crate::{page, text};

    /// Gives the text that a page shows, without its markup, scripts and styles.
    #[action(pure, idempotent)]
    #[output(text = "The text, with a line for each block or table row, and tabs between cells.")]
    fn to_text(
        /// A page, or a part of one.
        html: &str,
    ) -> Result<String> {
        Ok(text::shown(page::parse(html)?.root_element()))
    }

    #[planhost_sdk::data]
    struct Element {
        /// The text that it shows.
        text: String,
        /// Its markup, with its own tags.
        html: String,
        /// Its attributes, by name.
        attributes: BTreeMap<String, String>,
    }

    #[derive(Outputs)]
    struct Selected {
        /// The elements that match, in the page's order.
        elements: Vec<Element>,
        /// The text of each.
        texts: Vec<String>,
        /// Whether any element matches.
        found: bool,
    }

    /// Finds the elements that match a CSS selector.
    #[action(pure, idempotent)]
    fn select(
        /// A page, or a part of one.
        html: &str,
        /// A CSS selector, such as `article h2` or `a[href$=".pdf"]`.
        #[syntax("css")]
        selector: &str,
    ) -> Result<Selected> {
        let page = page::parse(html)?;
        let mut elements = Vec::new();
        for element in page::select(&page, selector)? {
            let attributes =
                element.value().attrs().map(|(name, value)| (name.into(), value.into()));
            let attributes = attributes.collect();
            elements.push(Element { text: text::shown(element), html: element.html(), attributes });
        }
        let texts = elements.iter().map(|element| element.text.clone()).collect();
        Ok(Selected { found: !elements.is_empty(), texts, elements })
    }

    #[planhost_sdk::data]
    struct Link {
        /// The text that it shows.
        text: String,
        /// Where it leads.
        url: String,
    }

    /// Lists a page's links.
    #[action(pure, idempotent)]
    #[output(links = "The links, in the page's order.")]
    fn links(
        /// A page, or a part of one.
        html: &str,
        /// The page's address. With it, relative links become whole addresses.
        #[syntax("url")]
        base_url: Option<&str>,
    ) -> Result<Vec<Link>> {
        let page = page::parse(html)?;
        let mut base = base_url.map(|url| http::resolve(url, "")).transpose()?;
        if let Some(stated) =
            page::select(&page, "base[href]")?.first().and_then(|it| it.attr("href"))
        {
            base = http::resolve(base.as_deref().unwrap_or(stated), stated).ok().or(base);
        }
        let mut links = Vec::new();
        for element in page::select(&page, "a[href], area[href]")? {
            let url =
                whole_address(element.attr("href").unwrap_or_default().trim(), base.as_deref());
            links.push(Link { text: text::shown(element), url });
        }
        Ok(links)
    }

    /// A link that is not http or https, such as `mailto:`, stays as it is written.
    fn whole_address(link: &str, base: Option<&str>) -> String {
        let fragment = link.find('#').map_or("", |start| &link[start..]);
        match base.map(|base| http::resolve(base, link)) {
            Some(Ok(address)) => address + fragment,
            _ => link.into(),
        }
    }
}
