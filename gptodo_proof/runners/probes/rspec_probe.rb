# Writes the log that probe_log.py reads. It adds no formatter, so the output stays as it was.
require "digest"

module GptodoProofProbe
  INSIDE = "GPTODO_PROOF_INSIDE".freeze # what the tests start is no result
  VOLATILE = %w[_ SHLVL OLDPWD].freeze

  class << self
    def start
      variables = ENV.to_h.reject { |name, _| VOLATILE.include?(name) }.sort
      ENV[INSIDE] = __dir__
      @file = File.join(__dir__, "rspec-#{format('%.6f', Time.now.to_f)}-#{Process.pid}.log")
      @held = [{ cwd: Dir.pwd, arguments: ARGV.dup, environment: Digest::SHA256.hexdigest(variables.inspect) }]
      RSpec::Core::Reporter.prepend(self)
    end

    def hold(entry)
      @held << entry
    end

    def write(entry)
      require "json" # only now, when Bundler has chosen its version
      lines = [*@held.slice!(0..-1), entry].map { |held| "#{JSON.generate(held)}\n" }
      File.write(@file, lines.join, mode: "a")
    end

    def described(error)
      "#{error.class}: #{error.message.to_s.dup.force_encoding('UTF-8').scrub.split.join(' ')}"
    end

    def entry(example)
      result = example.execution_result
      names = [*example.example_group.parent_groups.reverse.map(&:description), example.description]
      status = result.status
      status = result.pending_exception ? :xfailed : :skipped if status == :pending
      detail = status == :failed ? described(result.exception) : result.pending_message.to_s
      { file: example.metadata[:rerun_file_path], names: names, status: status, detail: detail }
    end
  end

  def start(*)
    GptodoProofProbe.write(started: true)
    @expected_by_probe = RSpec.world.example_count
    super
  end

  def notify_non_example_exception(error, context)
    file = context[/while loading (\S+?)\.?$/, 1].to_s
    GptodoProofProbe.hold(file: file, names: [], status: :error, detail: GptodoProofProbe.described(error))
    super
  end

  def finish
    ran = examples.select { |example| example.execution_result.status }
    ran.each { |example| GptodoProofProbe.hold(GptodoProofProbe.entry(example)) }
    GptodoProofProbe.write(complete: ran.size >= @expected_by_probe.to_i, listed: RSpec.configuration.dry_run?)
    super
  end
end

GptodoProofProbe.start unless ENV[GptodoProofProbe::INSIDE] == __dir__
