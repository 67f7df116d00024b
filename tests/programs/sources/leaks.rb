# `forget` keeps zlib's streams, which are native, and `finish` closes its own.
require 'zlib'

KEPT = []

def forget
  KEPT << Zlib::Deflate.new
end

def finish
  Zlib::Deflate.new.close
end

puts 'ready'
$stdout.flush
loop do
  forget
  8.times { finish }
  sleep 0.01
end
