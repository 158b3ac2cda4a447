//! What a snapshot holds.

use assay_model::text;
use assay_snapshot::Summary;

use crate::terminal::Text;

pub fn describe_snapshot(
    text: &mut Text,
    Summary { header, digest, agents, events, boards, places, other_methodologies }: &Summary,
) {
    text.field("Made", &format!("{:.0}", header.made_at));
    text.field(
        "Agents",
        &format!("{}, {}", text::thousands(*agents), if header.private { "private ones too" } else { "public only" }),
    );
    text.field("Places", &format!("{} on {boards} boards", text::thousands(*places)));
    text.field("Ledger", &text::count(*events, "line"));
    text.field("Key", &header.key.to_string());
    text.field("Digest", digest);
    if !other_methodologies.is_empty() {
        text.field("Not as built", &other_methodologies.join(", "));
    }
}
