"""Fast paths: the chain of trees and its tangents, in compiled float32 loops on one core."""
