mod fragment_cases;

fn main() {
    fragment_cases::write();
}
