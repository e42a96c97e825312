"""In Go and Rust, one test that does not compile keeps all its neighbours from running."""

import pytest

GO_MODULE = {"go.mod": "module example.invalid/p\n\ngo 1.21\n"}
GO_TEST = 'func Test{}(t *testing.T) {{\n\tif {} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
GO_HEADING = 'package p\n\nimport "testing"\n\n'
CRATE = {
    "Cargo.toml": '[package]\nname = "p"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
}
OFFLINE = {"GOPROXY": "off", "CARGO_NET_OFFLINE": "true"}


@pytest.fixture
def judge(project):
    def judge(before, after, check, command):
        for path, text in before.items():
            project.write(path, text)
        project.commit("Begin")
        project.task(checks=f"[{check}]")
        project.commit("Add the task")
        for path, text in after.items():
            project.write(path, text)
        project.manifest(f"command: {command}")
        return project.close_check(env=OFFLINE)

    return judge


@pytest.mark.parametrize(("price", "codes"), [("-5", set()), ("0", {"red-by-absence"})])
def test_a_go_test_is_judged_apart_from_a_neighbour_that_uses_a_new_helper(judge, price, codes):
    before = {**GO_MODULE, "p.go": "package p\n\nfunc Price(n int) int { return n }\n"}
    source = "func floor(n int) int { return max(n, 0) }\nfunc Price(n int) int { return floor(n) }"
    tests = GO_TEST.format("Price", f"Price({price}) != 0") + GO_TEST.format("It", "floor(3) != 3")
    after = {"p.go": f"package p\n\n{source}\n", "p_test.go": GO_HEADING + tests}
    assert judge(before, after, "red_green", "go test .").codes == codes


def test_a_renamed_go_function_names_only_the_test_that_changed(judge):
    tests = GO_TEST.format("One", "One() != 1") + GO_TEST.format("Cap", "Cap() != 9")
    before = {
        "p.go": "package p\n\nfunc One() int { return 1 }\n\nfunc Cap() int { return 9 }\n",
        "p_test.go": GO_HEADING + tests,
    }
    after = {path: text.replace("Cap", "Limit") for path, text in before.items()}
    result = judge(GO_MODULE | before, after, "no_regressions", "go test .")
    (finding,) = result.json["findings"]
    assert result.exit == 0
    assert "TestCap" in finding["message"]
    assert "TestOne" not in finding["message"]


@pytest.mark.parametrize(("price", "codes"), [("-5", set()), ("0", {"red-by-absence"})])
def test_a_rust_test_is_judged_apart_from_a_neighbour_that_uses_a_new_helper(judge, price, codes):
    before = {**CRATE, "src/lib.rs": "pub fn price(n: i32) -> i32 { n }\n"}
    source = f"""\
        fn floor(n: i32) -> i32 {{ n.max(0) }}
        pub fn price(n: i32) -> i32 {{ floor(n) }}

        #[cfg(test)]
        mod tests {{
            use super::*;
            #[test]
            fn of_price() {{ assert_eq!(price({price}), 0); }}
            #[test]
            fn of_floor() {{ assert_eq!(floor(3), 3); }}
        }}
        """
    assert judge(before, {"src/lib.rs": source}, "red_green", "cargo test --lib").codes == codes


@pytest.mark.parametrize(("name", "codes"), [("size", set()), ("length", {"red-by-absence"})])
def test_a_compile_error_that_names_nothing_new_is_red(judge, name, codes):
    before = {**CRATE, "src/lib.rs": "pub fn size(s: &'static str) -> usize { s.len() }\n"}
    test = f'#[test] fn it() {{ let s = String::from("ab"); assert_eq!(p::{name}(&s), 2); }}\n'
    after = {"src/lib.rs": f"pub fn {name}(s: &str) -> usize {{ s.len() }}\n", "tests/t.rs": test}
    assert judge(before, after, "red_green", "cargo test --test t").codes == codes


def test_a_stack_overflow_on_the_old_code_is_red(judge):
    before = {**CRATE, "src/lib.rs": "pub fn zero(n: u64) -> u64 { 1 + zero(n + 1) }\n"}
    test = "#[test] fn it() { assert_eq!(p::zero(0), 0); }\n"
    after = {"src/lib.rs": "pub fn zero(_: u64) -> u64 { 0 }\n", "tests/t.rs": test}
    assert judge(before, after, "red_green", "cargo test --test t").exit == 0
