use crate::base::Node;
pub const MODEL_FILE: &str = "model.safetensors";
pub const RESULT_FILE: &str = "result.json";
pub fn with_summary(result: Node) -> Node {
    result
}
pub fn files(result: &Node) -> std::io::Result<Vec<(String, Vec<u8>)>> {
    Ok(vec![(RESULT_FILE.into(), result.to_json().into_bytes())])
}
