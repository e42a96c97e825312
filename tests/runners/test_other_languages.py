"""RSpec, PHPUnit, Maven and Gradle, against the real programs. The last two run offline."""

import shutil
from pathlib import Path

import pytest

from judging import code_of, details, judged, statuses

DEBIANS_JARS = Path("/usr/share/maven-repo")
SUREFIRE = DEBIANS_JARS / "org/apache/maven/plugins/maven-surefire-plugin"
JUNIT = Path("/usr/share/java/junit4.jar")


def needs(program, *files):
    if not shutil.which(program) or not all(file.exists() for file in files):
        pytest.skip(f"{program} or its libraries are not installed")


@pytest.fixture(autouse=True)
def quick_jvm(scratch_home, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


def test_rspec(project):
    needs("rspec")
    spec = """\
        RSpec.describe "cart" do
          it("adds") { expect(1).to eq 1 }
          it("breaks") { nil.absent }
          xit("later") {}
        end
    """
    project.write("spec/a_spec.rb", spec)
    project.write("ci.sh", "SPEC_OPTS= rspec; true")
    assert code_of(project, "rspec -e adds") == "pass"
    assert code_of(project, "rspec -e later") == "no-test-passed"
    assert code_of(project, "echo 'rspec --dry-run' | sh") == "tests-not-run"
    assert judged(project, "sh ci.sh").tests.summary == "1 passed, 1 failed, 1 skipped"
    outcome = judged(project, "rspec --fail-fast", itemise=True)
    assert statuses(outcome) == {
        "spec/a_spec.rb > cart > adds": "passed",
        "spec/a_spec.rb > cart > breaks": "failed",
        "spec/a_spec.rb > cart > later": "skipped",
    }
    project.write("spec/a_spec.rb", 'require "absent"')
    assert details(judged(project, "rspec")) == {
        "spec/a_spec.rb": "LoadError: cannot load such file -- absent"
    }


def test_phpunit(project):
    needs("phpunit")
    source = """\
        <?php
        class CartTest extends PHPUnit\\Framework\\TestCase {
            function testAdds() { $this->assertTrue(true); }
            function testRisky() {}
            function testBreaks() { absent(); }
            function testLater() { $this->markTestSkipped(); }
        }
    """
    project.write("tests/CartTest.php", source)
    project.write("ci.sh", "phpunit tests; true")
    assert code_of(project, "phpunit tests --filter 'Adds|Risky'") == "pass"
    assert code_of(project, "phpunit tests --filter Later") == "no-test-passed"
    assert code_of(project, "phpunit tests --filter Nothing") == "no-test-passed"
    assert code_of(project, "phpunit tests --filter Later --log-junit o.xml") == "no-test-passed"
    outcome = judged(project, "sh ci.sh")
    assert (outcome.code, outcome.tests.summary) == (
        "hidden-failure",
        "2 passed, 1 failed, 1 skipped",
    )
    assert details(outcome)["CartTest::testBreaks"] == "Error: Call to undefined function absent()"


JAVA = """\
import org.junit.*;
public class CartTest {
    @Test public void adds() {}
    @Test public void reads() { Assert.assertFalse(new java.io.File("broken").exists()); }
    @Test @Ignore public void later() {}
}
"""
POM = """\
<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>cart</artifactId><version>1</version>
<properties>
<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
</properties>
<dependencies><dependency>
<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
</dependency></dependencies>
</project>
"""
JAVA_STATUSES = {
    "CartTest::adds": "passed",
    "CartTest::reads": "failed",
    "CartTest::later": "skipped",
}


def test_maven(project):
    needs("mvn", SUREFIRE, JUNIT)
    project.write("pom.xml", POM)
    project.write("src/test/java/CartTest.java", JAVA)
    maven = f"mvn -o -B -Dmaven.repo.local={DEBIANS_JARS}"
    assert code_of(project, f"{maven} test") == "pass"
    assert code_of(project, f"{maven} -q test -DskipTests") == "tests-not-run"
    project.write("broken", "")
    outcome = judged(project, f"{maven} -q test -Dmaven.test.failure.ignore")
    assert (outcome.code, statuses(outcome)) == ("hidden-failure", JAVA_STATUSES)


def test_a_gradle_task_that_runs_no_tests_owes_no_report(project):
    project.write("gradlew", "exit 0")
    assert code_of(project, "sh gradlew spotlessCheck") == "pass"
    assert code_of(project, "sh gradlew check") == "tests-not-run"


def test_gradle(project):
    needs("gradle", JUNIT)
    build = f"""\
        apply plugin: "java"
        dependencies {{ testImplementation files("{JUNIT}", "{JUNIT.parent}/hamcrest.jar") }}
    """
    project.write("build.gradle", build)
    project.write("src/test/java/CartTest.java", JAVA)
    gradle = "gradle --offline --no-daemon test"
    env = {"GRADLE_USER_HOME": str(project.root.parent / "gradle")}
    project.write("ci.sh", gradle)
    assert code_of(project, "sh ci.sh", env=env) == "pass"
    project.write("broken", "")  # Gradle does not know it to be an input
    assert code_of(project, "sh ci.sh", label="tests", env=env) == "tests-not-run"
    assert statuses(judged(project, gradle, env=env)) == JAVA_STATUSES
