<?php
// Runs before every PHP script of a run, and asks PHPUnit for a JUnit report beside this file.
(static function () {
    $arguments = $_SERVER['argv'] ?? [''];
    $isPhpunit = preg_match('/^(simple-)?phpunit(\.phar)?$/', basename($arguments[0]));
    if (!$isPhpunit || getenv('GPTODO_PROOF_INSIDE') === __DIR__) {
        return;
    }
    putenv('GPTODO_PROOF_INSIDE=' . __DIR__); // what its tests start is no result
    if (preg_grep('/^--(log-junit|list-|version|help)/', $arguments)) {
        return;
    }
    $report = sprintf('%s/phpunit-%.6F.xml', __DIR__, microtime(true));
    array_splice($_SERVER['argv'], 1, 0, ['--log-junit', $report]);
})();
