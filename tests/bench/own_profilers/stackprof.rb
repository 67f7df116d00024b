# Has stackprof profile the program, and writes the folded stacks of its Ruby frames to own.data.
require "stackprof"

path = File.expand_path("own.data")
StackProf.start(mode: :cpu, interval: 1000, raw: true, ignore_gc: true)
at_exit do
  StackProf.stop
  results = StackProf.results
  raw = results[:raw]
  File.open(path, "w") do |file|
    until raw.empty?
      frames = raw.shift(raw.shift).map { |id| results[:frames][id] }
      names = frames.select { |frame| frame[:file].end_with?(".rb") }.map { |frame| frame[:name] }
      file.puts "#{names.join(";")} #{raw.shift}"
    end
  end
end
