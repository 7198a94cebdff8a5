"""Related tables: how they link to a source, their aggregates, and targets made from them."""
