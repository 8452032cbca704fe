use anyhow::{Result, ensure};
use witness_verify::{Contents, Depth, PublicKey, archive, verify};

/// Each condition of a verified archive that has neither a proof nor a justification.
pub fn open_conditions(evidence: &[u8], key: &[u8]) -> Result<Vec<String>> {
    let verification = verify(evidence, &PublicKey::parse(key)?, &Depth::content());
    ensure!(verification.ok, "{}", verification.text());

    let contents = Contents::read(archive::unpack(evidence)?)?;
    let mut open = Vec::new();
    for decision in contents.verdicts.iter().flat_map(|verdict| &verdict.report.decisions) {
        let conditions = decision.conditions.iter().filter(|condition| condition.is_open());
        open.extend(conditions.map(|condition| format!("{}: {}", decision.location(), condition.label())));
    }
    Ok(open)
}
